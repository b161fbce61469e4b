import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from ganba.attacks.attack import run_attack
from ganba.attacks.budgets import GainBudget
from ganba.attacks.gradient import pgd
from ganba.attacks.victim import Victim
from ganba.device import pick_device
from ganba.features.batches import load_batch
from ganba.features.kinds import EXTRACTORS
from ganba.training.asv import SpeakerData, train_asv
from ganba.training.loop import Objective, Trainer
from tests.gpu import paths

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@torch.no_grad()
def test_scores_and_embeddings_equal_the_cpus(held, pad):
    expected = paths.scoring(held, copy.deepcopy(pad), torch.device("cpu"))
    np.testing.assert_allclose(paths.scoring(held, pad, pick_device()).cpu(), expected, atol=2e-3)


@pytest.mark.parametrize("kind", EXTRACTORS)
def test_features_equal_the_cpus(kind):
    waveform = torch.randn(70_000, generator=torch.Generator().manual_seed(0)) / 20
    found = EXTRACTORS[kind](waveform.to(pick_device())).cpu()
    np.testing.assert_allclose(found, EXTRACTORS[kind](waveform), atol=0.02)


def test_every_attack_gives_16_bit_audio(held, pad):
    for attack in paths.attacks(device := pick_device()).values():
        levels = paths.attacking(held, pad, attack, device) * 32768
        assert levels.is_cuda and (levels == levels.round()).all()


@pytest.mark.parametrize("pad", ["lcnn", "pulsecnn"], indirect=True)
def test_training_and_attacks_move_the_score(held, pad):
    clips = load_batch(held, np.arange(2), device := pick_device())
    before = pad.to(device).score(clips)
    assert (pad.score(run_attack(pgd(GainBudget(1.0), 5), Victim(pad), clips)) > before).all()
    windows = pad.front_end(load_batch(held, np.array([1]), device))
    start = pad.train()(windows).mean()
    Trainer("test", device, 0).fit([Objective("pad", pad, lambda module, draw: module(windows).mean(), 0.01)], 30)
    assert pad.train()(windows).mean() < start


@pytest.mark.parametrize("pad", ["widecnn", "pulsecnn"], indirect=True)
def test_every_objective_changes_its_weights(corpus, pad):
    for objective in paths.objectives(corpus, pad, device := pick_device()):
        before = torch.cat([weights.flatten() for weights in objective.module.to(device).parameters()])
        Trainer("test", device, 0).fit([objective], 2)
        assert not torch.equal(before, torch.cat([weights.flatten() for weights in objective.module.parameters()]))


@pytest.mark.parametrize("network", ["tdnn", "compact-tdnn"])
def test_an_asv_is_trained_whole(corpus, network):
    settings = replace(paths.ASV, network=network)
    verifier = train_asv(SpeakerData.of([corpus], 0.3), settings, Trainer("test", pick_device(), 0))
    assert verifier.back_ends["plda"].cohort.is_cuda
