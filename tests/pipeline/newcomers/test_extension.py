"""A new PAD or corpus takes one line of registration, and no other change."""

from dataclasses import replace

import mlflow
import numpy as np
import pytest
from torch import nn

from ganba.corpus.asvspoof import read_asvspoof
from ganba.corpus.corpus import Corpus
from ganba.corpus.readers import READERS
from ganba.models.pad.spectrogram import NETWORKS
from ganba.pipeline.layout import Workspace
from ganba.stages import check, ingest, train_pad


def read_mine(folder, scenario):
    listing = read_asvspoof(folder, scenario)
    return replace(listing, utterances=tuple(replace(one, environment="mine") for one in listing.utterances))


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setitem(READERS, "mine", read_mine)
    monkeypatch.setitem(NETWORKS, "linear", lambda spec: nn.Sequential(nn.Flatten(), nn.Linear(32 * 256, 2)))
    yield
    mlflow.set_tracking_uri(None)


def test_a_registered_corpus_and_pad_run_through_their_stages(make_workspace, registered, tmp_path):
    shell = make_workspace()
    shell.run("dvc", "repro", "simulate")
    source = (shell.root / "data/simulated").rename(tmp_path / "mine")
    shell.set(corpus={"source": "mine", "path": str(source)}, pads=["linear"])
    workspace = Workspace(shell.root)
    check.run(workspace)
    ingest.run(workspace, "corpus")
    train_pad.run(workspace, "0", "linear")
    corpus = Corpus(workspace.data("corpus"))
    assert set(corpus.environments) == {"mine"}
    assert np.isfinite(np.load(workspace.models(0, "pads", "linear", "scores.npy"))[corpus.rows("dev")]).all()
