"""What the release 5b3c1e2 stored: a workspace that its own code makes and runs here, and its demo's bundle."""

import copy
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import ganba
from ganba.corpus.corpus import Corpus
from ganba.corpus.rows import held_out_rows
from ganba.export.weights import load_tandem
from ganba.features.batches import over_clips
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.loading import load_detector
from ganba.pipeline.create import merge, write_yaml
from ganba.pipeline.fingerprints import PACKAGE
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import read_yaml
from ganba.pipeline.staleness import _changed_behind_links
from ganba.pipeline.upgrade import KEPT_STAGES
from ganba.simulate.talkers import draw_talker, speak
from tests.pipeline.conftest import Shell

ROOT, RELEASE = Path(__file__).parents[3], "5b3c1e2"
MAKE = """
import sys, pathlib
from ganba.workspace.create import *
document = profile_params("demo", "LA", None, None, changes=["attacks=[fgsm]", "classical.features=[]"])
merge(document, read_yaml(pathlib.Path(sys.argv[1])))
create_workspace(pathlib.Path.cwd(), document)
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Run by the release, with a version in production and a voiceprint. Then this version is installed over it."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"this clone's history lacks {RELEASE}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    (folder / "workspace").mkdir()
    shell, old = Shell(folder / "workspace"), {"PYTHONPATH": str(folder / "src")}
    shell.run(sys.executable, "-c", MAKE, folder / "tests/pipeline/tiny.yaml", **old)
    shell.run("dvc", "repro", "register", **old)
    shell.run("ganba", "promote", "--override", "the first", **old)
    lines = shell.run("ganba", "score", "data/simulated/ASVspoof2019_LA_dev", "--json", **old).stdout.splitlines()
    shutil.copyfile(
        shell.root / max(map(json.loads, lines), key=lambda line: line["score"])["file"], shell.root / "a.flac"
    )
    shell.run("ganba", "enrol", "a.flac", "--out", "a.json", **old)
    (shell.root / "src/ganba").unlink()
    (shell.root / "src/ganba").symlink_to(PACKAGE)
    return shell


@pytest.fixture
def workspace(released, tmp_path):
    copy = released.copy(tmp_path / "copy")
    copy.release = released.root.parent / "src"
    return copy


def weights(shell):
    return {path: path.read_bytes() for path in (shell.root / "models").rglob("*.safetensors")}


def test_its_weights_give_the_scores_that_they_gave(released):
    corpus, models, cpu = Corpus(released.root / "data/corpus"), released.root / "models/seed-0", torch.device("cpu")
    rows, verifier = held_out_rows(corpus), Verifier.load(models / "asv/asv.safetensors")
    pads = [models / name for name in ("pads/lcnn", "defences/ganba", "defences/ganba-robust")]
    stored = {folder / "scores.npy": load_detector(folder / "pad.safetensors").score for folder in pads}
    for file, function in (stored | {models / "asv/embeddings.npy": verifier.embed}).items():
        np.testing.assert_allclose(over_clips(function, corpus.audio, rows, cpu, ""), np.load(file)[rows], atol=1e-3)


def test_it_asks_for_the_upgrade_then_keeps_everything_and_promotes_and_verifies(workspace):
    for command, status in (("dvc repro", 255), ("ganba promote", 2), ("ganba audit", 2), ("ganba results", 2)):
        assert "Run `ganba upgrade`" in workspace.run(*command.split(), status=status).stderr
    verdict = json.loads(workspace.run("ganba", "verify", "a.json", "a.flac", "--json").stdout)
    pipeline = read_yaml(workspace.root / "dvc.yaml")
    pipeline["stages"]["mine"] = {
        "cmd": "${path} cp export/bundle.json mine.json",
        "deps": ["export"],
        "outs": ["mine.json"],
    }
    pipeline["metrics"].append("mine.json")
    write_yaml(pipeline, workspace.root / "dvc.yaml")
    before, runs, params = weights(workspace), len(workspace.runs()), read_yaml(workspace.root / "params.yaml")

    assert "not up to date" not in workspace.run("ganba", "upgrade").stdout
    del params["corpus"]["linked"], params["features"]
    upgraded = read_yaml(workspace.root / "params.yaml")
    merge(with_old_values := copy.deepcopy(upgraded), params)
    assert with_old_values == upgraded
    assert read_yaml(workspace.root / "dvc.yaml")["metrics"] == ["reports/metrics.json", "mine.json"]
    assert "# Several give a mean and a spread." in (workspace.root / "params.yaml").read_text("utf-8")
    assert len(workspace.runs()) == runs and not (workspace.root / "src/ganba").exists()
    assert not (workspace.root / "models/seed-0/attacker-asv").exists()
    assert len(list(workspace.root.glob("production/*/tandem.onnx"))) == 1

    output = workspace.run("dvc", "repro").stdout
    assert [stage for stage in KEPT_STAGES if f"Running stage '{stage}" in output] == []
    assert weights(workspace) == before and (workspace.root / "mine.json").exists()
    assert "enrol again" not in workspace.run("ganba", "promote", "--override", "the second").stderr
    assert workspace.client().get_model_version_by_alias("ganba-pad", "production").version == 2
    again = workspace.run("ganba", "verify", "a.json", "a.flac", "--json", "--model", "models:/ganba-pad@production")
    kept = ("accepted", "score", "pad_score", "asv_score", "rejected_by", "pad_threshold")
    assert [json.loads(again.stdout)[name] for name in kept] == pytest.approx(
        [verdict[name] for name in kept], abs=1e-3
    )
    workspace.run("ganba", "rollback")
    assert workspace.client().get_model_version_by_alias("ganba-pad", "production").version == 1


def test_weights_that_were_out_of_date_are_not_passed_off_as_current(workspace):
    workspace.set(robust={"steps": 7})
    # As `dvc exp apply` left it.
    (workspace.root / "src/ganba").unlink()
    (workspace.root / "src/ganba/stages").mkdir(parents=True)
    assert "will run them: harden@0." in workspace.run("ganba", "upgrade").stdout
    assert {stage for stage in workspace.stale() if stage.partition("@")[0] in KEPT_STAGES} == {"harden@0"}
    assert "will run them: harden@0." in workspace.run("ganba", "upgrade").stdout
    assert len(list(workspace.root.glob(".ganba/before-upgrade/*/dvc.yaml"))) == 2

    before = weights(workspace)
    workspace.run("dvc", "repro", "harden")
    assert [path.parent.name for path, content in weights(workspace).items() if content != before[path]] == [
        "ganba-robust"
    ]


def test_weights_that_have_not_been_pulled_are_not_forgotten(workspace):
    shutil.rmtree(workspace.root / "models")
    lock = (workspace.root / "dvc.lock").read_bytes()
    assert "Run `dvc pull` or `dvc checkout` first" in workspace.run("ganba", "upgrade", status=2).stderr
    assert (workspace.root / "dvc.lock").read_bytes() == lock and not (workspace.root / "stage.sh").exists()


def test_a_change_behind_linked_folders_is_not_passed_over(workspace, tmp_path):
    (tmp_path / "others/speaker").mkdir(parents=True)
    (tmp_path / "others/speaker/a.wav").touch()
    workspace.set(corpus={"linked": ["background"], "background": str(tmp_path / "others")})
    workspace.run("ganba", "stage", "list_linked", "background", PYTHONPATH=str(workspace.release))
    assert not _changed_behind_links(Workspace(workspace.root), "background", str(tmp_path / "others"))
    (tmp_path / "others/speaker/b.wav").touch()
    assert _changed_behind_links(Workspace(workspace.root), "background", str(tmp_path / "others"))


def test_an_interrupted_upgrade_carries_on(workspace):
    crash = "from ganba.pipeline import upgrade as u; u._commit = lambda *_: 1 / 0; u.upgrade(u.Workspace.here(True))"
    workspace.run(sys.executable, "-c", crash, status=1)
    assert "Run `ganba upgrade`" in workspace.run("dvc", "repro", status=255).stderr
    assert "not up to date" not in workspace.run("ganba", "upgrade").stdout
    assert not {stage.partition("@")[0] for stage in workspace.stale()} & set(KEPT_STAGES)


def test_its_bundle_opens_whole(real_data):
    bundle, rng = real_data.parent / "released" / RELEASE / "bundle", np.random.default_rng(0)
    waveform = torch.tensor(speak(draw_talker("f", rng), rng))[None].float()
    voiceprint = ganba.Voiceprint.load(real_data.parent / "cases/victim.json")
    feed = {"waveform": waveform.numpy(), "voiceprint": np.array([voiceprint.embedding], np.float32)}
    expected = onnxruntime.InferenceSession(bundle / "tandem.onnx").run(["pad_score", "asv_score"], feed)
    tandem = load_tandem(bundle)
    with torch.no_grad():
        np.testing.assert_allclose(tandem(*map(torch.tensor, feed.values()))[1:3], expected, atol=1e-3)
    np.testing.assert_allclose(ganba.load_pad(bundle)(waveform), expected[0], atol=1e-3)
    assert ganba.System(bundle).verify(voiceprint, waveform[0].numpy()).pad_score == pytest.approx(expected[0][0])
    assert tandem.verifier.identity() == voiceprint.asv_id
