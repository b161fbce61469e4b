import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from ganba.cli.features import Kind
from ganba.cli.main import main
from ganba.features.kinds import EXTRACTORS

WAVEFORM = np.random.default_rng(0).integers(-3000, 3000, 8000, dtype=np.int16)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more").mkdir()
    for name in ("take.1.wav", "more/take.1.flac", "more/take.2.flac"):
        soundfile.write(name, WAVEFORM, 16_000)

    def features(*arguments):
        monkeypatch.setattr(sys, "argv", ["ganba", "features", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return features


def test_the_command_offers_every_extractor():
    assert set(Kind) == set(EXTRACTORS)


@pytest.mark.parametrize("kind", EXTRACTORS)
def test_files_hold_the_librarys_features(run, kind):
    assert run(kind.upper(), "more", "--out", "out")[0] == 0
    expected = EXTRACTORS[kind](WAVEFORM / np.float32(32_768))
    for stem in ("take.1", "take.2"):
        np.testing.assert_array_equal(np.load(f"out/{stem}.npy"), expected)


def test_it_starts_without_torch(run):
    imports = [sys.executable, "-X", "importtime", Path(sys.executable).with_name("ganba")]
    log = subprocess.check_output([*imports, "features", "mfcc", "more", "--out", "out"], stderr=subprocess.STDOUT)
    assert b" numpy\n" in log and b" torch\n" not in log


def test_two_files_with_one_stem_are_refused_before_any_work(run, tmp_path):
    status, error = run("mfcc", "take.1.wav", "more", "--out", "out")
    assert status == 2
    assert "take.1.wav and more/take.1.flac" in error
    assert not (tmp_path / "out").exists()


def test_one_file_named_twice_is_no_clash(run):
    assert run("mfcc", "more/take.1.flac", "more", "--out", "out")[0] == 0


def test_arrays_are_replaced_only_on_request(run):
    run("mfcc", "take.1.wav", "--out", "out")
    assert "--overwrite" in run("lfcc", "take.1.wav", "--out", "out")[1]
    assert np.load("out/take.1.npy").shape[1] == 39
    run("lfcc", "take.1.wav", "--out", "out", "--overwrite")
    assert np.load("out/take.1.npy").shape[1] == 60


def test_bad_files_are_named_and_do_not_stop_the_rest(run, tmp_path):
    soundfile.write("short.wav", WAVEFORM[:500], 16_000)
    status, error = run("cqcc", "missing.wav", "short.wav", "take.1.wav", "--out", "out")
    assert status == 2
    assert "missing.wav" in error
    assert "short.wav" in error
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["take.1.npy"]


def test_a_file_as_the_output_folder_is_refused(run):
    status, error = run("cqcc", "take.1.wav", "--out", "take.1.wav")
    assert status == 2
    assert "output folder" in error
