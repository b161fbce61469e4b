"""A team's own detector and speaker model, and a pretrained detector, from `ganba init` to `ganba verify`."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import ganba
from ganba.audio.decode import decode
from ganba.audio.pcm import to_float32
from ganba.corpus.corpus import Corpus
from ganba.pipeline.params import read_yaml
from ganba.storage import load_tensors
from tests import team_models
from tests.pipeline.conftest import Shell

LOADER = """
import torch
from layers import FixedDetector, RecurrentSpeaker as speaker

def load():
    print("Loading")
    detector = FixedDetector()
    detector.load_state_dict(torch.load("detector.pt"))
    return detector

def frozen():
    return load().requires_grad_(False)
"""
PRETRAINED = {"encoder": "encoder", "layers": 2, "window_frames": 100, "windows": 100, "fine_tuning_steps": 2}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "our models"
    folder.mkdir()
    shutil.copyfile(team_models.__file__, folder / "layers.py")
    (folder / "ours.py").write_text(LOADER)
    team_models.write_encoder(folder / "encoder")
    torch.manual_seed(1)
    torch.save(team_models.FixedDetector().state_dict(), folder / "detector.pt")
    return Shell(folder)


@pytest.fixture(scope="module")
def finished(team):
    tiny = read_yaml(Path(__file__).parents[1] / "tiny.yaml")
    changes = [f"{key}={json.dumps(value)}" for key, value in tiny.items()]
    changes += ["classical.features=[]", "robust.learning_rate=0.01", "attacks=[pgd, ganba]"]
    changes += ["pads=[ours, wav2vec2]", "beside=[wav2vec2]", f"pretrained.wav2vec2={json.dumps(PRETRAINED)}"]
    options = [part for change in changes for part in ("--set", change)]
    team.run("ganba", "init", "../workspace", "--pad", "ours:load", "--asv", "ours:speaker", *options)
    shell = Shell(team.root.parent / "workspace")
    shell.run("dvc", "repro")
    return shell


def test_their_system_is_the_one_under_study(finished):
    table = finished.results()
    assert set(table["pad"]) == {"ours", "wav2vec2", "ours+wav2vec2"} and set(table.asv) == {"cosine"}
    for defence in ("none", "ganba", "ganba-robust"):
        tried = set(table[table.defence == defence].attack)
        assert {"waveform-pgd", "gain-pgd", "gain-generator", "padding", "filter", "query", "worst-case"} <= tried
    plain = table.query("defence == 'none' and setting == 'paper'").groupby("attack").eer_pad.max()
    assert plain["pgd"] > plain["none"] and "ganba" in plain


def test_hardening_starts_from_their_weights_and_leaves_the_frozen_ones(finished, team):
    theirs = {f"foreign.network.{name}": value for name, value in torch.load(team.root / "detector.pt").items()}
    for folder, moved in (("pads/ours", set()), ("defences/ganba", {"head"}), ("defences/ganba-robust", {"head"})):
        saved, _ = load_tensors(finished.root / "models/seed-0" / folder / "pad.safetensors")
        assert {name.split(".")[2] for name in theirs if not torch.equal(saved[name], theirs[name])} == moved


def test_fine_tuning_changes_an_encoders_transformer_layers_alone(finished, team):
    theirs = load_file(team.root / "encoder" / "model.safetensors")
    saved, _ = load_tensors(finished.root / "models/seed-0/pads/wav2vec2/pad.safetensors")
    kept = {name: saved[key] for name in theirs if (key := f"foreign.network.encoder.{name}") in saved}
    moved = {".".join(name.split(".")[:3]) for name in kept if not torch.equal(kept[name], theirs[name])}
    assert moved == {"encoder.layers.0", "encoder.layers.1"}


def test_the_bundles_score_is_that_of_the_stricter_vote_calibrated_again(finished, monkeypatch):
    monkeypatch.chdir(finished.root)
    corpus, system = Corpus(finished.root / "data/corpus"), ganba.System(finished.root / "export")
    panel, rows = ganba.load_model(finished.root / "export").pad, corpus.rows("eval")
    models = finished.root / "models/seed-0"
    alone = np.stack([np.load(models / each / "scores.npy") for each in ("defences/ganba-robust", "pads/wav2vec2")], 1)
    margins = alone[rows] @ panel.weights[0].numpy().T + panel.offsets[0].numpy()
    margins[margins[:, 0] > 0, 0] *= 10
    shipped = [system.score(to_float32(corpus.audio[row])).score for row in rows]
    assert panel.weights[0, 1].min() > 0 and np.corrcoef(shipped, margins.min(1))[0, 1] > 0.9999


def test_it_is_promoted_and_verifies_without_their_code(finished, tmp_path):
    finished.run("ganba", "promote", "--override", "a test")
    assert "ours:speaker" in finished.client().get_model_version_by_alias("ganba-pad", "production").description
    elsewhere = Shell(tmp_path)
    shutil.copytree(finished.root / "export", tmp_path / "export")
    (tmp_path / "ours.py").write_text("open('ran', 'w')")
    lines = elsewhere.run("ganba", "score", finished.root / "data/simulated/ASVspoof2019_LA_dev", "--json").stdout
    clip = max(map(json.loads, lines.splitlines()), key=lambda line: line["score"])["file"]
    elsewhere.run("ganba", "enrol", clip, clip, "--out", "a.json")
    # Without its fingerprints, the clip can be set against itself.
    replace(ganba.Voiceprint.load(tmp_path / "a.json"), fingerprints=()).save(tmp_path / "a.json", overwrite=True)
    assert json.loads(elsewhere.run("ganba", "verify", "a.json", clip, "--json").stdout)["asv_score"] == pytest.approx(
        1
    )
    assert "never imported" in elsewhere.run("ganba", "attack", clip, "--out", "b.wav", status=2).stderr
    assert not (tmp_path / "ran").exists()


def test_its_bundle_is_audited_and_attacked_in_the_workspace(finished, tmp_path):
    rows = finished.run("ganba", "audit", "--only", "waveform-joint", "--json").stdout.splitlines()
    tried = [(row["band"], row["attack"]) for row in map(json.loads, rows)]
    assert tried == [(band, attack) for band in ("corpus", "telephone") for attack in ("none", "waveform-joint")]
    clip = sorted(finished.root.glob("data/simulated/*eval/flac/*.flac"))[0]
    options = ["--attack", "generator", "--budget", "0.5", "--steps", "20", "--out", tmp_path / "a.wav", "--json"]
    answer = json.loads(finished.run("ganba", "attack", clip, *options).stdout)
    assert answer["after"]["score"] != answer["before"]["score"]
    assert 0 < np.linalg.norm(decode(tmp_path / "a.wav") - decode(clip)) < np.expm1(0.25) * np.linalg.norm(decode(clip))


def test_a_change_of_their_weights_or_their_code_makes_its_stage_stale(finished, team, tmp_path):
    workspace, ours = finished.copy(tmp_path / "copy"), shutil.copytree(team.root, tmp_path / "moved")
    workspace.set(own={"folder": str(ours)})
    assert workspace.stale() == {"report"}
    torch.save(team_models.FixedDetector().state_dict(), ours / "detector.pt")
    assert workspace.stale() == {"report", "train_pad@0-ours"}
    (ours / "layers.py").write_text((ours / "layers.py").read_text().replace("/ 5 + 1", "/ 4 + 1"))
    assert workspace.stale() == {"report", "train_pad@0-ours", "train_asv@0"}


@pytest.mark.parametrize(
    ("option", "message"),
    [("--pad=ours:frozen", "all of its parameters are frozen"), ("--asv=absent:load", "No module named 'absent'")],
)
def test_init_refuses_a_model_that_would_fail_later(team, option, message):
    assert message in team.run("ganba", "init", "../refused", option, status=2).stderr
    assert not (team.root.parent / "refused").exists()
