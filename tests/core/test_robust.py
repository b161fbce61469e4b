"""The parts of `ganba-robust`, and the shortcuts that the audit's PGD takes."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from ganba.attacks.attack import run_attack
from ganba.attacks.blur import blurred
from ganba.attacks.budgets import GainBudget, SampleBudget
from ganba.attacks.gradient import Stakes, adaptive_pgd
from ganba.attacks.victim import Victim
from ganba.device import has_bfloat16
from ganba.evaluation.thresholds import Calibration
from ganba.features.augment import to_eight_bits
from ganba.features.clips import Audio, Reshaped
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.models.pad.widecnn import SCORE_SCALE


@pytest.mark.parametrize("seed", range(5))
def test_no_input_scores_above_the_one_class_ceiling(seed):
    torch.manual_seed(seed)
    pad = build_detector(PadSpec("widecnn", 32, ())).eval().requires_grad_(False)
    start = torch.randn(2, 32, 256) * 10**seed
    attacked = pad(
        start + 10**seed * adaptive_pgd(GainBudget(1), 10).ascend(lambda _: lambda x: pad(start + 10**seed * x), start)
    )
    assert (pad(start) < attacked).all()
    assert (attacked <= SCORE_SCALE * pad.network.radius).all()


def test_a_blur_keeps_a_flat_spectrogram_and_follows_a_change_of_gain():
    np.testing.assert_allclose(blurred(Audio(torch.zeros(8, 2000))).gains, 0, atol=1e-4)
    noise, results = Audio(torch.randn(64, 2000)), []
    rough = noise.spectrogram.features
    for gain in (0, 2.5):
        torch.manual_seed(0)
        results.append(blurred(Reshaped(noise, torch.full_like(rough, gain))).spectrogram.features - gain)
    np.testing.assert_allclose(*results, atol=1e-3)
    assert results[0].diff(dim=2).std() < 0.9 * rough.diff(dim=2).std()


def test_eight_bits_are_the_high_byte_of_sixteen():
    samples = np.arange(-32768, 32768, 37, dtype=np.int16)
    np.testing.assert_array_equal(to_eight_bits(torch.tensor(samples / 32768)) * 128, samples >> 8)


@pytest.mark.parametrize(("lowest", "fitted", "expected"), [(1, -5, 0), (-3, -5, -1), (1, 2, 2)])
def test_a_hardened_threshold_rises_to_zero_unless_that_misses_over_two_percent(lowest, fitted, expected):
    bonafide = np.arange(lowest, lowest + 101.0)
    assert Calibration(1, 0, fitted).for_adversaries(bonafide).threshold == expected


def test_pgd_drops_each_clip_that_has_passed_its_goal_or_cannot_reach_the_floor():
    offsets, steps = torch.tensor([0.0, 0.4, -0.7, -5.0]), torch.zeros(4)

    def score_of(clips):
        def score(values):
            steps[clips] += 1
            return values.sum(1) + offsets[clips]

        return score

    attacked = replace(adaptive_pgd(GainBudget(1), 100, 2), stakes=Stakes(0, 0.5)).ascend(score_of, torch.zeros(4, 1))
    np.testing.assert_allclose(attacked[:, 0], [0.6, 0.2, 1, 1], atol=1e-6)
    assert steps[:3].tolist() == [4, 2, 202] and steps[3] < 45


@pytest.mark.parametrize("budget", [SampleBudget(0.01), GainBudget(0.23)], ids=["samples", "gains"])
def test_dropping_clips_changes_no_score_that_is_at_stake(budget, speech):
    torch.manual_seed(0)
    victim = Victim(build_detector(PadSpec("pulsecnn", 32)).eval().requires_grad_(False))
    audio, attack = Audio(torch.stack([clip[8000:14000] for clip in speech[:5]])), adaptive_pgd(budget, 40)
    whole = victim.score(attack.perturb(victim, audio, None))
    floor, goal = whole.sort().values.unfold(0, 2, 3).mean(1).tolist()
    sparing = victim.score(replace(attack, stakes=Stakes(floor, goal)).perturb(victim, audio, None))
    np.testing.assert_allclose(sparing.clamp(floor, goal), whole.clamp(floor, goal), atol=0.05 * (goal - floor))
    assert not torch.equal(sparing, whole)


@pytest.mark.skipif(not has_bfloat16(torch.device("cpu")), reason="this CPU has no bfloat16")
@pytest.mark.parametrize("network", ["lcnn", "widecnn"])
def test_pgd_in_bfloat16_is_as_strong_as_in_float32(network, speech):
    torch.manual_seed(0)
    pad = build_detector(PadSpec(network, 64, (8, 8, 16, 16, 16))).eval().requires_grad_(False)
    audio, attack = Audio(torch.stack([clip[8000:20000] for clip in speech[:4]])), adaptive_pgd(GainBudget(0.3), 20)
    versions = attack.perturb(Victim(pad), audio, None), run_attack(attack, Victim(pad), audio)
    rises = [(pad.score(attacked) - pad.score(audio)).sum() for attacked in versions]
    assert rises[1] > 0.95 * rises[0] > 0
