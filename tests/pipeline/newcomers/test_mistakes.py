"""What newcomers get wrong. Each either works, or gets a message with the cause and the fix, and no traceback."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from ganba.audio.write import write_audio
from ganba.corpus.corpus import Corpus
from ganba.errors import is_disk_full
from ganba.simulate.talkers import synthesise_talkers

GANBA = Path(sys.executable).with_name("ganba")
TRAIN = ("dvc", "repro", "train_pad@0-lcnn")
WEIGHTS = "models/seed-0/pads/lcnn/pad.safetensors"
CHECKPOINT = ".ganba/unfinished/train_pad-0-lcnn/train_lcnn.safetensors"
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings") / "talkers"
    synthesise_talkers(folder, 6, 3, 0, "t")
    (folder / "speakers.csv").unlink()
    return folder


@pytest.fixture
def talkers(recordings, tmp_path):
    return shutil.copytree(recordings, tmp_path / "my récordings (new)")


@pytest.fixture(scope="module")
def ingested(make_workspace, recordings):
    shell = make_workspace(corpus={"source": "speakers", "path": str(recordings)}, checkpoint_seconds=0)
    shell.run("dvc", "repro", "ingest")
    return shell


@pytest.fixture
def workspace(ingested, tmp_path):
    return ingested.copy(tmp_path / "copy")


def refusal(shell, *command, status=255):
    message = shell.run(*command, status=status).stderr
    assert "Traceback" not in message
    return message


def test_a_wrong_path(workspace, tmp_path):
    init = ("ganba", "init", tmp_path / "new", "--profile", "speech", "--corpus", "talkerz")
    assert "talkerz is not a folder. Correct corpus.path or --corpus" in refusal(workspace, *init, status=2)
    assert not (tmp_path / "new").exists()
    workspace.set(corpus={"path": str(tmp_path / "gone")})
    assert "gone is not a folder" in refusal(workspace, "dvc", "repro")
    assert len(Corpus(workspace.root / "data/corpus"))


def test_spaces_accents_stray_files_and_upper_case_extensions(make_workspace, ingested, talkers):
    speaker = sorted(talkers.iterdir())[0]
    for clip in list(speaker.iterdir()):
        clip.rename(clip.with_suffix(clip.suffix.upper()))
    for stray in (talkers / "notes.txt", talkers / ".DS_Store", speaker / "Thumbs.db", speaker / "._0.wav"):
        stray.write_text("not audio")
    shell = make_workspace(corpus={"source": "speakers", "path": str(talkers)})
    shell.run("dvc", "repro", "ingest")
    audio = "data/corpus/audio/values.bin"
    assert (shell.root / audio).read_bytes() == (ingested.root / audio).read_bytes()


def test_a_stray_file_with_an_audio_name(workspace, talkers):
    (sorted(talkers.iterdir())[0] / "notes.wav").write_text("not audio")
    workspace.set(corpus={"path": str(talkers)})
    message = refusal(workspace, "dvc", "repro", "simulate")
    assert "Replace or remove them" in message and "notes.wav is not audio" in message


def test_too_few_speakers(workspace, talkers):
    shutil.rmtree(sorted(talkers.iterdir())[0])
    workspace.set(corpus={"path": str(talkers)})
    message = refusal(workspace, "dvc", "repro", "simulate")
    assert "Found 5 speakers" in message and "Give at least 6" in message


def test_a_speaker_with_one_clip(workspace, talkers):
    speaker = sorted(talkers.iterdir())[0]
    for clip in sorted(speaker.iterdir())[1:]:
        clip.unlink()
    workspace.set(corpus={"path": str(talkers)})
    message = refusal(workspace, "dvc", "repro", "simulate")
    assert f"{speaker.name} has 1" in message and "Add recordings" in message


def test_a_misspelt_parameter(workspace):
    path = workspace.root / "params.yaml"
    path.write_text(path.read_text(encoding="utf-8").replace("lda_size:", "lda_szie:"), encoding="utf-8")
    assert "asv.lda_szie: no such parameter. Did you mean lda_size?" in refusal(workspace, "dvc", "repro")


def test_a_misspelt_launcher(workspace):
    workspace.set(launcher="torchrn --no-python")
    assert "The launcher torchrn is not a program" in refusal(workspace, *TRAIN)


def test_ctrl_c(workspace):
    workspace.set(pad={"steps": 120})
    with workspace.background(*TRAIN) as process:
        workspace.wait_for((workspace.root / CHECKPOINT).exists, process)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() != 0
    assert "Interrupted. Run it again" in workspace.log and "Traceback" not in workspace.log
    assert [run.info.status for run in workspace.runs()] == ["KILLED"]
    assert "Resuming train_lcnn from step" in workspace.run(*TRAIN).stderr


def test_a_stage_that_dies_of_a_signal_says_which(workspace):
    workspace.set(pad={"steps": 100_000})
    with workspace.background(*TRAIN) as process:
        workspace.wait_for((workspace.root / CHECKPOINT).exists, process)
        children = psutil.Process(process.pid).children(recursive=True)
        next(child for child in children if child.cmdline()[2:4] == ["stage", "train_pad"]).send_signal(signal.SIGSEGV)
        assert process.wait() != 0
    assert "the stage train_pad died of the signal SIGSEGV" in workspace.log


def test_two_runs_at_once(workspace):
    workspace.set(pad={"steps": 100_000})
    with workspace.background(*TRAIN) as first:
        workspace.wait_for((workspace.root / CHECKPOINT).exists, first)
        assert "is busy, it is being blocked by" in refusal(workspace, "dvc", "repro")
        assert first.poll() is None


@needs_full_device
def test_a_full_disk(workspace):
    checkpoint = workspace.root / CHECKPOINT
    checkpoint.parent.mkdir(parents=True)
    # A draft is named after its process and thread, whose numbers `exec` keeps.
    script = f'ln -s /dev/full "$0/.{checkpoint.name}.$$-$$.partial" && exec "$1" stage train_pad 0 lcnn'
    assert "The disk is full. Free some space" in refusal(
        workspace, "sh", "-c", script, checkpoint.parent, GANBA, status=2
    )
    assert "Running stage 'ingest" not in workspace.run(*TRAIN).stdout
    assert (workspace.root / WEIGHTS).exists()


@needs_full_device
def test_a_full_disk_is_known_by_each_librarys_words(tmp_path):
    (tmp_path / "full.flac").symlink_to("/dev/full")
    (tmp_path / "full.npy").symlink_to("/dev/full")
    database = sqlite3.connect(":memory:")
    for write in (
        lambda: write_audio(tmp_path / "full.flac", np.zeros(100)),
        lambda: np.save(tmp_path / "full.npy", np.zeros(100_000)),
        lambda: database.executescript("pragma max_page_count = 1; create table runs (name)"),
    ):
        with pytest.raises((OSError, sqlite3.Error)) as failure:
            write()
        assert is_disk_full(failure.value)
    database.close()
    assert not is_disk_full(PermissionError("Permission denied"))


def test_a_venv_that_is_not_activated(tmp_path):
    bare = {"PATH": str(Path(shutil.which("git")).parent) + os.pathsep + "/bin", "HOME": str(tmp_path)}
    made = subprocess.run([GANBA, "init", "a b"], cwd=tmp_path, env=bare, capture_output=True, text=True, check=True)
    advice = made.stdout.partition("Next: ")[2].strip()
    subprocess.run(f"{advice} check", shell=True, cwd=tmp_path, env=bare, check=True)
    assert (tmp_path / "a b/data/inputs/code").is_dir()
