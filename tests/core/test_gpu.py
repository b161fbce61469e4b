import copy

import numpy as np
import pytest
import torch

from ganba.attacks.attack import run_attack
from ganba.attacks.budgets import GainBudget
from ganba.attacks.gradient import pgd
from ganba.attacks.victim import Victim
from ganba.device import pick_device
from ganba.features.batches import HeldClips, load_batch
from ganba.features.kinds import EXTRACTORS
from ganba.training.loop import Objective, Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture
def held(rng):
    return HeldClips([rng.integers(-3000, 3000, length, dtype=np.int16) for length in (9000, 70_000)])


def test_scores_and_embeddings_equal_the_cpus(held, pad, verifier):
    def outputs(device):
        clips = load_batch(held, np.arange(2), device)
        return torch.cat([copy.deepcopy(pad).to(device).score(clips)[:, None], verifier.to(device).embed(clips)], 1)

    np.testing.assert_allclose(outputs(torch.device("cpu")), outputs(pick_device()).cpu(), atol=1e-3)


@pytest.mark.parametrize("kind", EXTRACTORS)
def test_features_equal_the_cpus(held, kind):
    waveform = torch.tensor(held[1]) / 32768
    np.testing.assert_allclose(
        EXTRACTORS[kind](waveform.to(pick_device())).cpu(), EXTRACTORS[kind](waveform), atol=0.02
    )


def test_training_and_attacks_move_the_score(held, pad):
    device = pick_device()
    clips = load_batch(held, np.arange(2), device)
    before = pad.to(device).score(clips)
    assert (pad.score(run_attack(pgd(GainBudget(1.0), 5), Victim(pad), clips)) > before).all()
    windows = clips.spectrogram.features[:, :32]
    objective = Objective("pad", pad.requires_grad_(), lambda module, draw: module(windows).mean(), 0.01)
    Trainer("test", device, 0).fit([objective], 30)
    assert (pad.score(clips) < before).all()
