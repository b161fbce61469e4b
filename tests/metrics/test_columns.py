"""Files in which more than one column could be the label or the score."""

import io
import itertools

import numpy as np
import pytest
from sklearn.metrics import roc_curve

# Against the truth, the score has an EER of 25 % and the duration one of 50 %. The guess is the score's sign.
TRUTH = ["bonafide"] * 4 + ["spoof"] * 4
SCORE = [4.5, 3.5, 2.5, -0.5, 0.5, -1.5, -2.5, -3.5]
COLUMNS = {
    "name": [f"U{number}" for number in range(8)],
    "number": list(range(8)),
    "truth": TRUTH,
    "flag": [int(label == "spoof") for label in TRUTH],
    "guess": ["bonafide" if score > 0 else "spoof" for score in SCORE],
    "score": SCORE,
    "seconds": [3.1, 3.2, 3.7, 3.8, 3.3, 3.4, 3.5, 3.6],
    "samples": [31, 32, 37, 38, 33, 34, 35, 36],
    "dash": ["-"] * 8,
}


def table(header, columns, mark=","):
    rows = zip(*(COLUMNS[name] for name in columns.split()), strict=True)
    return "".join(f"{line}\n" for line in [header, *(mark.join(map(str, row)) for row in rows)] if line)


@pytest.mark.parametrize(
    ("header", "columns", "named", "choice"),
    [
        ("file,true_label,class,score", "name truth guess score", "'true_label' and 'class'", "label true_label"),
        ("label,Actual,score", "guess truth score", "'label' and 'Actual'", "label actual"),
        ("label,reference,score", "guess truth score", "'label' and 'reference'", "label 2"),
        ("class,true_result,score", "guess truth score", "'class' and 'true_result'", "label 2"),
        ("label,class,score", "truth guess score", "'label' and 'class'", "label label"),
        ("is_spoof,class,y,score", "flag guess truth score", "'is_spoof' and 'class'", "label y"),
        ("label,score,llr", "truth seconds score", "'score' and 'llr'", "score llr"),
        ("label,score,pad", "truth score seconds", "'score' and 'pad'", "score score"),
        ("# label,score,score", "truth score seconds", "'score' and 'score'", "score 2"),
        ("", "score truth seconds", "1 ('4.5') and 3 ('3.1')", "score 1"),
        ("", "score truth samples", "1 ('4.5') and 3 ('31')", "score 1"),
        ("", "name score truth seconds", "2 ('4.5') and 4 ('3.1')", "score 2"),
        ("", "name truth score seconds", "3 ('4.5') and 4 ('3.1')", "score 3"),
        ("", "name score seconds truth", "2 ('4.5') and 3 ('3.1')", "score 2"),
        ("", "name truth guess score", "2 ('bonafide') and 3 ('bonafide')", "label 2"),
        ("", "name truth score guess", "2 ('bonafide') and 4 ('bonafide')", "label 2"),
    ],
)
def test_a_doubt_names_both_columns_and_an_option_settles_it(command, measure, write, header, columns, named, choice):
    path, (what, column) = write(table(header, columns)), choice.split()
    refused = command(path)
    assert (refused.status, refused.out) == (2, "")
    assert f"the columns {named} could each be the {what}. Choose one with --{what}-column." in refused.err
    assert measure(path, f"--{what}-column", column)["eer"] == 25


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("label,prediction,decision,score,duration", "truth guess guess score seconds"),
        ("y_true,y_pred,score", "truth guess score"),
        ("label,class,is_spoof,score", "truth truth flag score"),
        ("label,class,score", "truth samples score"),
        ("", "number truth score"),
        ("# label and score", "name truth score"),
        ("# my score file", "name truth score"),
        ("# run 3\n# score label duration\n# -----", "score truth seconds"),
        ("#score,label,duration", "score truth seconds"),
        ("# score label duration", "number score truth seconds"),
    ],
)
def test_other_columns_and_comments_raise_no_doubt(measure, write, header, columns):
    assert measure(write(table(header, columns)))["eer"] == 25


@pytest.mark.parametrize("mark", " ,\t;")
def test_numpys_header_in_any_order_gives_scikit_learns_eer(measure, write, mark):
    random = np.random.default_rng(ord(mark))
    is_bonafide = np.arange(60) % 2 == 0
    columns = {
        "score": random.normal(is_bonafide, 1),
        "label": np.where(is_bonafide, "bonafide", "spoof"),
        "duration": random.uniform(1, 9, 60),
    }
    false_accepts, hits, _ = roc_curve(is_bonafide, columns["score"], drop_intermediate=False)
    closest = np.abs(false_accepts - (1 - hits)).argmin()
    for order, between in itertools.product(itertools.permutations(columns), {mark, " "}):
        text = io.StringIO()
        np.savetxt(text, np.stack([columns[name] for name in order], axis=1), "%s", mark, header=between.join(order))
        assert measure(write(text.getvalue()))["eer"] == pytest.approx(50 * (false_accepts + 1 - hits)[closest])


def test_a_header_without_a_score_is_not_guessed_at(command, measure, write):
    path = write(table("# logit label duration file", "score truth seconds name", " "))
    assert "has no score column" in command(path).err
    assert measure(path, "--score-column", "logit")["eer"] == 25
    assert "(logit, label, duration, file)" in command(path, "--score-column", "5").err


def test_unreadable_scores_below_a_commented_header_do_not_hand_over_to_the_durations(command, write):
    result = command(write("# score label duration\n(2) bonafide 3.1\n(1) spoof 3.2\n"))
    assert "line 2: the score '(2)' is not a number" in result.err


def test_with_a_protocol_the_labels_are_chosen_there(command, measure, write):
    scores = write(table("file,true_label,class,score", "name truth guess score"))
    protocol = write(table("file,label,ref", "name guess truth"), "keys.csv")
    assert "keys.csv, line 1: the columns 'label' and 'ref'" in command(scores, "--protocol", protocol).err
    assert measure(scores, "--protocol", protocol, "--label-column", "ref")["eer"] == 25


def test_a_freely_worded_comment_above_a_known_layout_still_works(measure, write):
    protocol = write(table("# SPEAKER_ID AUDIO_FILE_NAME - SYSTEM_ID KEY", "number name dash dash truth", " "), "keys")
    assert measure(write(table("", "name score")), "--protocol", protocol)["eer"] == 25


def test_the_asv_file_has_options_of_its_own(command, measure, write):
    scores = write(table("", "truth score"))
    asv = write("9.5 target 1.5\n8.5 target 1.6\n-3.5 nontarget 2.5\n7.5 spoof 2.1\n", "asv.txt")
    clean = write("target 9.5\ntarget 8.5\nnontarget -3.5\nspoof 7.5\n", "clean.txt")
    assert "--asv-score-column" in command(scores, "--asv-scores", asv).err
    chosen = measure(scores, "--asv-scores", asv, "--asv-score-column", 1)
    assert chosen["min_tdcf_2021"] == measure(scores, "--asv-scores", clean)["min_tdcf_2021"]
