import json
import shutil
import sys

import numpy as np
import pytest
import soundfile

from ganba.cli.main import main


@pytest.fixture
def ganba(bundle, tmp_path, monkeypatch, capsys):
    """Run the command from a folder inside a workspace whose `export` is the bundle."""
    shutil.copytree(bundle, tmp_path / "export")
    (tmp_path / "dvc.yaml").touch()
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ganba", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_bad_files_do_not_stop_scoring(ganba, files, system):
    status, out, _ = ganba("score", "missing.wav", ".", files[0].parent, "--json")
    missing, empty, *lines = map(json.loads, out.splitlines())
    assert status == 2
    assert "does not exist" in missing["error"]
    assert "no audio files" in empty["error"]
    assert [line["file"] for line in lines] == list(map(str, files))
    assert [line["score"] for line in lines] == pytest.approx([system.score(file).score for file in files], abs=1e-5)
    assert ganba("score", files[0])[1].startswith("spoof")


def test_exit_status_is_the_decision(ganba, files, voiceprint):
    assert ganba("enrol", files[5], "--out", "a.json")[0] == 0
    status, out, _ = ganba("verify", "a.json", files[5], "--json")
    assert status == 2 and "is a replay" in json.loads(out)["error"]
    voiceprint.save("a.json", overwrite=True)
    for file, status, rejected_by in ((files[5], 0, None), (files[3], 1, "asv"), (files[0], 1, "pad")):
        code, out, _ = ganba("verify", "a.json", file, "--json")
        assert (code, json.loads(out)["rejected_by"]) == (status, rejected_by)
    status, out, err = ganba("verify", files[5], "a.json", "--json")
    assert (status, json.loads(out)["accepted"]) == (2, False)
    assert "not a voiceprint" in err


def test_enrolment_overwrites_only_when_told(ganba, files):
    ganba("enrol", files[5], "--out", "a.json")
    assert "--overwrite" in ganba("enrol", files[4], "--out", "a.json")[2]
    assert ganba("enrol", files[0], "--out", "a.json", "--overwrite")[0] == 2
    assert "is a replay" in ganba("verify", "a.json", files[5])[2]
    assert ganba("enrol", files[4], "--out", "a.json", "--overwrite")[0] == 0
    assert ganba("verify", "a.json", files[5])[0] == 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [("nowhere", "not a bundle"), ("models:/ganba-pad", "not a registry address"), ("models:/a/1", "no mlflow.db")],
)
def test_bad_model_is_named(ganba, files, tmp_path, model, cause):
    status, _, err = ganba("score", files[0], "--model", model)
    assert status == 2
    assert cause in err
    assert not (tmp_path / "mlflow.db").exists()


def test_a_side_of_a_call_is_chosen_and_scored_along_its_length(ganba, clips, system):
    soundfile.write("call.wav", np.stack([np.resize(clips[n], 40 * 16_000) for n in (5, 0)], axis=1), 16_000)
    status, _, err = ganba("score", "call.wav")
    assert status == 2 and "--channel" in err
    left, right = (
        json.loads(ganba("score", "call.wav", "--channel", side, "--segments", "--json")[1]) for side in ("left", 2)
    )
    assert left["score"] > right["score"] == min(segment["score"] for segment in right["segments"])
    assert (left["model"], left["pad_threshold"], left["seconds"]) == (
        system.manifest.id,
        system.manifest.pad_threshold,
        40,
    )
    assert "s of speech in 40.0 s" in ganba("score", "call.wav", "--channel", "right", "--segments")[1]
    assert ganba("enrol", "call.wav", "--channel", "left", "--out", "a.json")[0] == 0
    assert ganba("verify", "a.json", "call.wav", "--channel", "right")[0] == 1
    for channel, cause in (("0", "1 is left"), ("3", "has 2 channel"), ("both", "Give left, right")):
        assert cause in ganba("score", "call.wav", "--channel", channel)[2]
