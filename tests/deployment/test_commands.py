import json
import shutil
import sys

import pytest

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


def test_exit_status_is_the_decision(ganba, files):
    assert ganba("enrol", files[5], "--out", "a.json")[0] == 0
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
    assert ganba("verify", "a.json", files[5])[0] == 0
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
