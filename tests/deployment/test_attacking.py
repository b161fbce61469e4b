"""`ganba attack`, `ganba evaluate --model` and their Python API, outside any workspace."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import ganba
from ganba.audio.decode import decode
from ganba.cli.main import main
from tests.team_models import RecurrentDetector


@pytest.fixture
def command(bundle, tmp_path, monkeypatch, capsys):
    shutil.copytree(bundle, tmp_path / "export")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["ganba", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return (json.loads(out), err) if "--json" in arguments else (out, err)

    return run


@pytest.mark.parametrize(("name", "budget"), [("waveform-pgd", 0.01), ("pgd", 0.5)])
def test_the_written_file_gets_the_score_that_was_printed(command, files, system, name, budget):
    answer, _ = command(
        "attack", files[0], "--attack", name, "--budget", budget, "--steps", 10, "--out", "a.wav", "--json"
    )
    assert (answer["before"]["decision"], answer["after"]["decision"]) == ("spoof", "bonafide")
    assert answer["before"]["score"] == pytest.approx(system.score(files[0]).score, abs=1e-5)
    assert answer["after"]["score"] == pytest.approx(system.score("a.wav").score, abs=1e-5)
    original = decode(files[0])
    ratio = np.linalg.norm(original) / np.linalg.norm(decode(Path("a.wav")) - original)
    assert answer["signal_to_change"] == pytest.approx(20 * np.log10(ratio), abs=0.01)


def test_with_a_voiceprint_the_asv_is_attacked_too(bundle, files, system, voiceprint):
    result = ganba.attack(str(bundle), str(files[3]), "waveform-pgd", 0.1, voiceprint, steps=30)
    assert (result.before.accepted, result.after.accepted) == (False, True)
    assert system.verify(voiceprint, result.waveform).accepted


def test_a_module_is_attacked_as_it_is_and_left_as_it_was(files):
    module = RecurrentDetector()
    first, second = (ganba.attack(module, files[0], steps=3) for _ in range(2))
    assert first.after.score > first.before.score and first.after.decision is None
    np.testing.assert_array_equal(first.waveform, second.waveform)
    assert module.training and all(parameter.requires_grad for parameter in module.parameters())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out a.mp3", "lossy format"),
        ("--out export/taken.wav", "already exists"),
        ("--out a.wav --attack pdg", "Choose among waveform-pgd"),
        ("--out a.wav --budget 0", "must be positive"),
        ("--out a.wav --budget nan", "must be positive"),
        ("--out a.wav --attack waveform-joint", "needs a voiceprint"),
        ("--out a.wav --attack generator", "trained on a workspace's corpus"),
        ("--out a.wav --model export/pad.onnx", "needs gradients"),
        ("--out a.wav --model absent:load", "No module named 'absent'"),
    ],
)
def test_a_bad_attack_is_named_and_writes_nothing(command, files, tmp_path, options, message):
    (tmp_path / "export/taken.wav").write_text("mine")
    assert message in command("attack", files[0], *options.split(), status=2)[1]
    assert not (tmp_path / "a.wav").exists() and (tmp_path / "export/taken.wav").read_text() == "mine"


def protocol(folder, files, labels, subsets=None):
    """In the layout of ASVspoof 2019 or, with subsets, of 2021."""
    (folder / "audio").mkdir(exist_ok=True)
    lines = []
    for number, (file, label) in enumerate(zip(files, labels, strict=True)):
        shutil.copyfile(file, folder / "audio" / f"LA_E_{number}.flac")
        key = "bonafide" if label == "-" else "spoof"
        of_2021 = f"alaw ita_tx {key if label == '-' else label} {key} notrim {subsets[number]}" if subsets else ""
        lines.append(f"LA_0001 LA_E_{number} " + (of_2021 or f"- {label} {key}"))
    (folder / "protocol.txt").write_text("\n".join(lines))
    return "protocol.txt", "audio"


def test_evaluate_gives_a_models_errors_overall_and_by_method(command, files, tmp_path):
    for name in ("dvc.yaml", "params.yaml"):
        (tmp_path / name).write_text("stages: {}  # Some other project's.")
    # The files rise in score, and the bundle rejects the first two.
    arguments = protocol(tmp_path, files, ["A01", "A01", "-", "A02", "-", "-"])
    answer, _ = command("evaluate", *arguments, "--json")
    assert (answer["eer_pad"], answer["miss_pad"], answer["false_accept_pad"]) == pytest.approx((100 / 3, 0, 100 / 3))
    assert {name: row["false_accept_pad"] for name, row in answer["by_method"].items()} == {"A01": 0, "A02": 100}
    alone, _ = command("evaluate", *arguments, "--model", "export/pad.onnx", "--json")
    assert (alone["eer_pad"], alone["miss_pad"]) == (answer["eer_pad"], None)
    assert [clip.method for clip in ganba.load_corpus(*arguments)] == ["A01", "A01", None, "A02", None, None]


def test_evaluate_takes_the_eval_subset_and_points_out_inverted_scores(command, files, tmp_path):
    arguments = protocol(tmp_path, files, ["A01", "-", "-", "-", "A01", "A01"], ["eval"] * 2 + ["progress"] * 4)
    answer, warnings = command("evaluate", *arguments, "--json")
    assert (answer["eer_pad"], answer["spoofs"], "inverted" in warnings) == (0, 1, False)
    answer, warnings = command("evaluate", *arguments, "--subset", "progress", "--json")
    assert (answer["eer_pad"], answer["spoofs"], "inverted" in warnings) == (100, 2, True)
