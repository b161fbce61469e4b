import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from ganba.evaluation.thresholds import Calibration
from ganba.training.checkpoint import Checkpoint
from ganba.training.crops import crop
from ganba.training.loop import DivergedError, Objective, Trainer
from ganba.training.optimiser import AdamW


class StoppedError(Exception):
    pass


def train(trainer, stop_at=None, scale=1.0):
    """Two channels-last networks in turn, with dropout and normalisation. Returns their state and the steps taken."""
    torch.manual_seed(0)
    first, second = (
        nn.Sequential(nn.Conv2d(2, 2, 3, padding=1), nn.BatchNorm2d(2), nn.Dropout()).to(
            memory_format=torch.channels_last
        )
        for _ in range(2)
    )
    steps = []

    def loss(module, draw):
        if draw.step == stop_at:
            raise StoppedError
        steps.append(draw.step)
        inputs = torch.tensor(draw.rng.normal(size=(4, 2, 5, 5))).float()
        return (module(inputs) - (second if module is first else first)(inputs)).float().square().mean() * scale

    trainer.fit([Objective("first", first, loss, 0.01), Objective("second", second, loss, 0.01)], 10)
    return torch.cat([t.flatten() for module in (first, second) for t in module.state_dict().values()]), steps


@pytest.fixture
def trainer(tmp_path):
    return Trainer("test", torch.device("cpu"), 0, checkpoint=Checkpoint(tmp_path / "state", "inputs", 0))


def test_the_seed_decides_the_weights(trainer):
    trainer = trainer.alone()
    assert torch.equal(train(trainer)[0], train(trainer)[0])
    assert not torch.equal(train(trainer)[0], train(replace(trainer, seed=1))[0])


def test_a_resumed_training_ends_exactly_like_an_unbroken_one(trainer):
    with pytest.raises(StoppedError):
        train(trainer, stop_at=6)
    weights, steps = train(trainer)
    assert steps[0] == 6
    assert torch.equal(weights, train(trainer.alone())[0])


def test_a_checkpoint_of_other_inputs_is_ignored(trainer):
    with pytest.raises(StoppedError):
        train(trainer, stop_at=6)
    assert train(replace(trainer, checkpoint=replace(trainer.checkpoint, inputs="others")))[1][0] == 0


def test_a_nan_stops_training_and_reaches_no_checkpoint(trainer):
    with pytest.raises(DivergedError, match="loss_first was nan by step 1"):
        train(trainer, scale=float("nan"))
    assert not trainer.checkpoint.path.exists()


def test_crops_are_stretches_of_long_clips_and_repeats_of_short_ones(rng):
    long, short = crop([np.arange(100), np.arange(3)], 7, rng)
    assert long.diff().tolist() == [1] * 6
    assert short.tolist() == [0, 1, 2, 0, 1, 2, 0]


def test_calibration_recovers_a_known_likelihood_ratio(rng):
    # For N(3, 1) against N(1, 1) it is 2s − 4, however unequal the classes.
    fitted = Calibration.fit(rng.normal(3, 1, 5000), rng.normal(1, 1, 40_000))
    assert (fitted.scale, fitted.offset, fitted.threshold) == pytest.approx((2, -4, 2), rel=0.05)


def test_a_perfect_split_puts_the_threshold_mid_gap():
    assert Calibration.fit(np.array([4.0, 5, 30]), np.array([-1.0, 0, 2])).threshold == 3


def test_calibration_never_turns_scores_round(rng):
    assert Calibration.fit(rng.normal(0, 1, 100), rng.normal(2, 1, 100)).scale > 0


def test_the_optimiser_is_torchs():
    ours = torch.nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
    theirs, image = copy.deepcopy(ours), torch.randn(2, 3, 5, 5)
    optimiser, reference = (
        AdamW(list(ours.parameters()), 0.1),
        torch.optim.AdamW(theirs.parameters(), 0.01, weight_decay=0.1),
    )
    for _ in range(5):
        for network in (ours, theirs):
            network(image).square().sum().backward()
        optimiser.step(0.01)
        reference.step()
        reference.zero_grad()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
