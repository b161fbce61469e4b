import subprocess
import sys

import numpy as np
import pytest

from ganba.metrics.inversion import inversion_warning
from ganba.metrics.protocol import read_protocol
from ganba.metrics.reading import read_asv_scores, read_scores
from ganba.metrics.writing import write_asv_scores, write_cm_scores

# One of four bona fide trials lies below one of four spoofs, an A02: the EER is 25 %.
TRIALS = [
    *[("-", "bonafide", score) for score in (4.5, 3.5, 2.5, -0.5)],
    *[("A01", "spoof", score) for score in (-2.5, -3.5)],
    *[("A02", "spoof", score) for score in (0.5, -1.5)],
]
FOUR = "{name} {attack} {key} {score}"
TWO = "{name} {score}"
PROTOCOL = "{speaker} {name} - {attack} {key}"


def lines(pattern, header=None):
    rows = [
        pattern.format(speaker=f"S{number % 2}", name=f"U{number}", attack=attack, key=key, score=score)
        for number, (attack, key, score) in enumerate(TRIALS)
    ]
    return "".join(f"{row}\n" for row in ([header] if header else []) + rows)


@pytest.mark.parametrize(
    "text",
    [
        lines(FOUR),
        lines(PROTOCOL + " {score}"),
        lines(PROTOCOL + "\t{score}"),
        "\ufeff\r\n" + lines(FOUR).replace("\n", "\r\n\r\n"),
        lines(FOUR).replace(" ", "\t").upper(),
        lines(FOUR).replace(" ", ",").replace("bonafide", "Bona fide"),
        lines(FOUR).replace(".", ","),
        lines(FOUR).replace(" ", ";").replace(".", ",").replace(";-", ";−"),
        lines(FOUR, "utt attack key score"),
        lines('0,{score},"my {name}, take 1",{key},{attack}', ",Score,File name,Label,Attack"),
        "My results\n\n" + lines("{name},{attack},{key},{score}", "id,attack,label,score"),
    ],
)
def test_labelled_layouts(measure, write, text):
    result = measure(write(text))
    assert (result["eer"], result["eer_by_attack"]) == (25, {"A01": 0, "A02": 37.5})
    assert (result["trials"], result["warnings"]) == ({"bonafide": 4, "spoof": 4}, [])


@pytest.mark.parametrize(
    ("scores", "protocol", "attacks"),
    [
        (lines(TWO), lines(PROTOCOL), 2),
        (lines(FOUR), lines(PROTOCOL), 2),
        (lines("my flac/{name}.FLAC,{score}"), lines(PROTOCOL), 2),
        (lines(TWO), lines("{name} {key}"), 0),
        (lines(TWO), lines("{speaker} {name} alaw ita_tx {attack} {key} notrim eval"), 2),
        (lines(TWO), lines("{speaker} {name} mp3 vcc2020 {attack} {key} notrim eval unknown - - - -"), 2),
        (lines(TWO), lines("{speaker} {name} R3 M3 d4 r1 m1 s4 c4 {key} notrim eval"), 0),
        (lines(TWO), lines("{speaker} {name} F - - - AC1 {attack} {key} -"), 2),
        (lines("{name}\t{score}", "filename\tcm-score"), lines("{name}\t{key}", "filename\tcm-label"), 0),
    ],
)
def test_layouts_with_a_protocol(measure, write, scores, protocol, attacks):
    result = measure(write(scores), "--protocol", write(protocol, "keys.txt"))
    assert (result["eer"], len(result["eer_by_attack"])) == (25, attacks)


def test_the_eval_subset_is_scored_unless_another_is_asked_for(measure, command, write):
    keys = lines("{speaker} {name} - - {attack} {key} notrim eval") + "S0 U9 - - A01 spoof notrim progress\n"
    protocol = ("--protocol", write(keys, "keys.txt"))
    for scores in (lines(TWO), lines(TWO) + "U9 9\n"):
        result = measure(write(scores), *protocol)
        assert (result["eer"], result["subsets"], result["warnings"]) == (25, ["eval"], [])
        assert measure(write(scores), *protocol, "--subset", "eval") == result
    pooled = measure(write(lines(TWO) + "U9 9\n"), *protocol, "--subset", "all")
    assert (pooled["trials"]["spoof"], "are pooled" in pooled["warnings"][0]) == (5, True)
    assert "eval, progress" in command(write(lines(TWO)), *protocol, "--subset", "dev").err


@pytest.mark.parametrize(
    ("scores", "protocol", "message"),
    [
        (lines(TWO).replace("U2 2.5\n", ""), lines(PROTOCOL), "keys.txt, line 3: the trial 'U2' is missing"),
        (lines(TWO) + "\nU9 1\n", lines(PROTOCOL), "scores.txt, line 10: the extra trial 'U9'"),
        (lines(TWO) + "U1 1\n", lines(PROTOCOL), "scores.txt, line 9: the trial 'U1' repeats line 2"),
        (lines(TWO), lines(PROTOCOL) * 2, "keys.txt, line 9: the trial 'U0' repeats line 1"),
        (lines(TWO) * 2, lines(PROTOCOL) * 2, "scores.txt, line 9: the trial 'U0' repeats line 1"),
        (lines(FOUR).replace("U7", "U0"), None, "line 8: the trial 'U0' repeats line 1"),
        (lines(FOUR).replace("bonafide", "bonfide", 1), None, "line 1: unknown label 'bonfide'"),
        (lines(FOUR).replace("4.5", "NaN"), None, "line 1: the score 'NaN'"),
        (lines(TWO).replace("4.5", "high"), lines(PROTOCOL), "line 1: the score 'high'"),
        (lines(FOUR).replace(" 3.5", ""), None, "line 2: expected 4 columns"),
        (lines(FOUR).replace("bonafide", "spoof", 1), lines(PROTOCOL), "line 1: the label is spoof, but"),
        (lines(FOUR).replace("spoof", "bonafide"), None, "no spoof trials"),
        (lines(TWO), None, "--protocol"),
        (lines(PROTOCOL), None, "no score column"),
        ("label,score\n1,0.5\n0,0.1\n", None, "line 2: unknown label '1'"),
        ("label;score\nspoof;1,234\nbonafide;2\n", None, "line 2: the comma in '1,234'"),
        ("label,score,llr\nspoof,1,2\n", None, "line 1: the columns 'score' and 'llr'"),
        ("label,score\n", None, "no rows below"),
        ("a b c d e f g\n", None, "line 1: 'a | b | c | d | e | f | g' fits no known layout"),
        ("cm-label,asv-label,score\nspoof,target,1\n", None, "line 2: one label says spoof"),
        ("target 1\nbonafide 2\n", None, "line 2: other rows say target"),
    ],
)
def test_bad_input_is_named(command, write, scores, protocol, message):
    result = command(write(scores), *(["--protocol", write(protocol, "keys.txt")] if protocol else []), "--json")
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_missing_file_is_named(command, tmp_path):
    result = command(tmp_path / "absent.txt")
    assert result.status == 2
    assert "absent.txt" in result.err


def test_minus_infinity_rejects_and_leaves_valid_json(measure, write):
    result = measure(write(lines(FOUR).replace("-0.5", "-inf").replace("-3.5", "-Infinity")))
    assert (result["eer"], result["cllr"]) == (25, None)


def test_inverted_scores_are_pointed_out_and_left_alone(command, write):
    result = command(write("bonafide 0\nspoof 1\n"))
    assert "inverted" in result.err
    assert "100.0000" in result.out
    assert result.err == f"Warning: {inversion_warning([0], [1])}\n"
    assert inversion_warning([1], [0]) is inversion_warning([1], [1]) is None


def test_the_three_sasv_eers_from_a_joint_score_alone(measure, write):
    rows = [("target", 3), ("target", 5), ("nontarget", 0), ("nontarget", 1), ("spoof", 4), ("spoof", 2)]
    text = "".join(f"{key}\t-\t-\t{score}\n" for key, score in rows)
    result = measure(write("asv-label\tcm-score\tasv-score\tsasv-score\n" + text))
    assert (result["sv_eer"], result["spf_eer"], result["sasv_eer"]) == (0, 50, 12.5)
    assert "teer" not in result


@pytest.mark.parametrize(("pattern", "unit"), [(FOUR, "trials"), (PROTOCOL + " {score}", "speakers")])
def test_bootstrap_intervals(measure, write, pattern, unit):
    result = measure(write(lines(pattern)), "--bootstrap")
    low, high = result["eer_interval"]
    # Each of the two speakers separates perfectly, so only resampled trials can do worse than the whole file.
    assert low == 0
    assert high == 25 if unit == "speakers" else high > 25
    assert (result["resampled"], result["eer_interval_by_attack"]["A01"]) == (unit, [0, 0])


def test_the_det_plot_keeps_names_as_text(command, write, tmp_path):
    scores = write(lines(FOUR).replace("A01", r"_$\nonsense$"))
    assert command(scores, "--det", tmp_path / "det.svg").status == 0
    assert r"_$\nonsense$ (EER 0.00 %)" in (tmp_path / "det.svg").read_text()
    assert command(scores, "--det", scores).status == 2


def test_nothing_heavy_is_imported(write):
    arguments = ["-X", "importtime", "-c", "from ganba.cli.main import main; main()", "metrics", write(lines(FOUR))]
    log = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert imported & {"numpy", "torch", "pandas", "scipy", "matplotlib", "mlflow"} == {"numpy"}


@pytest.mark.parametrize("names", [["a", "b", "c"], ["my a", 'b "2"', "é"], ["a,1", "b;1,2", "c,1"]])
def test_written_cm_scores_read_back(tmp_path, names):
    scores = np.array([1 / 3, -np.inf, 1e-20], dtype=np.float32)
    write_cm_scores(tmp_path / "cm.txt", names, ["bonafide", "A01", "A02"], [True, False, False], scores)
    assert read_scores(tmp_path / "cm.txt").scores["score"].astype(np.float32).tolist() == scores.tolist()
    protocol = read_protocol(tmp_path / "cm.txt")
    assert (protocol.names, protocol.attacks) == (names, ["-", "A01", "A02"])


def test_written_files_have_the_official_layouts(tmp_path):
    write_cm_scores(tmp_path / "cm.txt", ["a", "b"], ["-", "A01"], [True, False], np.float32([0.1, -2]))
    assert (tmp_path / "cm.txt").read_text() == "a - bonafide 0.1\nb A01 spoof -2.0\n"
    write_asv_scores(tmp_path / "asv.txt", ["-", "-", "A01"], ["target", "nontarget", "spoof"], [3.0, 1.0, 2.0])
    assert (tmp_path / "asv.txt").read_text() == "bonafide target 3.0\nbonafide nontarget 1.0\nA01 spoof 2.0\n"
    assert [scores.tolist() for scores in read_asv_scores(tmp_path / "asv.txt")] == [[3], [1], [2]]
