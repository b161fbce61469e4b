from collections import Counter

import pytest

from ganba.corpus.asvspoof import organisers_asv_scores, read_asvspoof
from ganba.corpus.listing import Enrolment, Trial, check_listing
from ganba.errors import InputError

PA_PROTOCOLS = {
    "cm.train.trn": "PA_0001 PA_T_1 aaa - bonafide\nPA_0001 PA_T_2 aaa AA spoof\n",
    "cm.dev.trl": "PA_0002 PA_D_1 aaa - bonafide\nPA_0002 PA_D_2 abc CC spoof\nPA_0003 PA_D_3 abc - bonafide\n",
    "cm.eval.trl": "PA_0004 PA_E_1 ccc - bonafide\n",
    "asv.dev.female.trn": "PA_0002_aaa PA_D_A1,PA_D_A2\nPA_0002_abc PA_D_A3\n",
    "asv.dev.gi.trl": (
        "PA_0002 PA_D_1 aaa bonafide target\nPA_0002 PA_D_3 abc bonafide nontarget\nPA_0002 PA_D_2 abc CC spoof\n"
    ),
    "asv.eval.unknown.trn": "PA_0004 PA_E_A1,PA_E_A2\n",
    "asv.eval.gi.trl": "PA_0004 PA_E_1 ccc bonafide target\n",
}


def protocol_path(root, name):
    return root / f"ASVspoof2019_PA_{name.split('.')[0]}_protocols/ASVspoof2019.PA.{name}.txt"


@pytest.fixture
def pa(tmp_path):
    root = tmp_path / "PA"
    for part in ("train/flac", "dev/flac", "eval/flac", "cm_protocols", "asv_protocols"):
        (root / f"ASVspoof2019_PA_{part}").mkdir(parents=True)
    for name, text in PA_PROTOCOLS.items():
        protocol_path(root, name).write_text(text)
    return root


def test_pa_enrols_a_speaker_once_per_environment(pa):
    listing = read_asvspoof(pa, "PA")
    check_listing(listing)
    assert listing.enrolment == (
        Enrolment("PA_0002_aaa", "PA_0002", "dev", ("PA_D_A1", "PA_D_A2")),
        Enrolment("PA_0002_abc", "PA_0002", "dev", ("PA_D_A3",)),
        Enrolment("PA_0004", "PA_0004", "eval", ("PA_E_A1", "PA_E_A2")),
    )
    assert listing.trials == (
        Trial("PA_0002_aaa", "PA_D_1", "dev", "target"),
        Trial("PA_0002_abc", "PA_D_3", "dev", "nontarget"),
        Trial("PA_0002_abc", "PA_D_2", "dev", "spoof"),
        Trial("PA_0004", "PA_E_1", "eval", "target"),
    )
    clip = next(utterance for utterance in listing.utterances if utterance.name == "PA_D_A3")
    assert (clip.is_enrolment, clip.environment, clip.gender) == (True, "abc", "f")
    assert clip.path == pa / "ASVspoof2019_PA_dev/flac/PA_D_A3.flac"
    assert read_asvspoof(pa.parent, "PA") == listing
    assert organisers_asv_scores(pa, "PA", "dev") is None


def test_speakers_csv_adds_genders(pa):
    (pa / "speakers.csv").write_text("speaker,gender\nPA_0001,m\nPA_0002,\n")
    genders = {utterance.speaker: utterance.gender for utterance in read_asvspoof(pa, "PA").utterances}
    assert genders == {"PA_0001": "m", "PA_0002": "f", "PA_0003": "", "PA_0004": ""}


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_protocols_saved_by_other_programs(pa, separator):
    clean = read_asvspoof(pa, "PA")
    for name, text in PA_PROTOCOLS.items():
        protocol_path(pa, name).write_text("\n" + text.replace(" ", separator), "utf-8-sig", newline="\r\n")
    assert read_asvspoof(pa, "PA") == clean


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("asv.dev.female.trn", "PA_0003", "line 3: expected a model"),
        ("asv.dev.gi.trl", "PA_0002 PA_D_1 aaa bonafide target", "line 4: .* repeats line 1"),
        ("asv.dev.gi.trl", "PA_0002 PA_D_9 aaa bonafide maybe", "line 4: unknown label 'maybe'"),
    ],
)
def test_bad_lines_are_named(pa, name, line, cause):
    protocol_path(pa, name).write_text(PA_PROTOCOLS[name] + line)
    with pytest.raises(InputError, match=cause):
        read_asvspoof(pa, "PA")


def test_a_wrong_folder_says_what_was_sought_and_found(pa):
    with pytest.raises(InputError, match=r"Looked for ASVspoof2019_LA_cm_protocols .* found ASVspoof2019_PA_asv"):
        read_asvspoof(pa, "LA")
    (pa / "ASVspoof2019_PA_eval/flac").rmdir()
    protocol_path(pa, "asv.dev.female.trn").unlink()
    with pytest.raises(InputError, match=r"PA_eval/flac\n.*asv\.dev\.\*\.trn\.txt\nFound: "):
        read_asvspoof(pa, "PA")


def test_the_official_la_protocols(real_data, tmp_path):
    for part in (real_data / "asvspoof2019/LA").iterdir():
        (tmp_path / part.name).symlink_to(part)
    for split in ("train", "dev", "eval"):
        (tmp_path / f"ASVspoof2019_LA_{split}/flac").mkdir(parents=True)
    listing = read_asvspoof(tmp_path, "LA")
    check_listing(listing)
    assert Counter((utterance.split, utterance.is_enrolment) for utterance in listing.utterances) == {
        ("train", False): 25380,
        ("dev", False): 24844,
        ("dev", True): 142,
        ("eval", False): 71237,
        ("eval", True): 696,
    }
    genders = {utterance.speaker: utterance.gender for utterance in listing.utterances}
    assert Counter(genders[model.speaker] for model in listing.enrolment) == {"f": 33, "m": 25}
    # The organisers' scores follow the trial list line by line.
    scores = organisers_asv_scores(tmp_path, "LA", "eval").read_text().splitlines()
    assert [trial.key for trial in listing.trials if trial.split == "eval"] == [line.split()[1] for line in scores]
