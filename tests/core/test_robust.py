"""The parts of `ganba-robust`, and the shortcuts that the audit's PGD takes."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from ganba.attacks.blur import blurred
from ganba.attacks.gradient import adaptive_pgd
from ganba.device import has_bfloat16
from ganba.evaluation.attacking import by_gradient
from ganba.evaluation.thresholds import Calibration
from ganba.features.asv_mfcc import AsvMfcc
from ganba.features.augment import to_eight_bits
from ganba.features.clips import Clips
from ganba.features.spectrogram import log_spectrogram
from ganba.models.pad.detector import Pad, PadSpec
from ganba.models.pad.widecnn import SCORE_SCALE


@pytest.mark.parametrize("seed", range(5))
def test_no_input_scores_above_the_one_class_ceiling(seed):
    torch.manual_seed(seed)
    pad = Pad(PadSpec("widecnn", 32, ())).eval().requires_grad_(False)
    start = torch.randn(2, 32, 256) * 10**seed
    attacked = pad.margin(adaptive_pgd(10**seed, 10)(pad.margin, start))
    assert (pad.margin(start) < attacked).all()
    assert (attacked <= SCORE_SCALE * pad.network.radius).all()


def test_a_blur_keeps_a_flat_spectrogram_and_follows_a_change_of_gain():
    np.testing.assert_allclose(blurred(torch.full((8, 9, 12), -7.0)), -7, atol=1e-4)
    rough, results = torch.randn(64, 9, 12) * 3, []
    for gain in (0, 2.5):
        torch.manual_seed(0)
        results.append(blurred(rough + gain) - gain)
    np.testing.assert_allclose(*results, atol=1e-3)
    assert results[0].diff(dim=2).std() < 0.9 * rough.diff(dim=2).std()


def test_eight_bits_are_the_high_byte_of_sixteen():
    samples = np.arange(-32768, 32768, 37, dtype=np.int16)
    np.testing.assert_array_equal(to_eight_bits(torch.tensor(samples / 32768)) * 128, samples >> 8)


@pytest.mark.parametrize(("lowest", "fitted", "expected"), [(1, -5, 0), (-3, -5, -1), (1, 2, 2)])
def test_a_hardened_threshold_rises_to_zero_unless_that_misses_over_two_percent(lowest, fitted, expected):
    bonafide = np.arange(lowest, lowest + 101.0)
    assert Calibration(1, 0, fitted).for_adversaries(bonafide).threshold == expected


def test_pgd_stops_once_every_clip_has_passed_its_goal():
    calls = []

    def score(values):
        calls.append(values)
        return values.sum(1)

    attacked = replace(adaptive_pgd(1.0, 100, 2), goal=0.5)(score, torch.tensor([[0.0], [0.4]]))
    np.testing.assert_allclose(attacked, [[0.6], [1.0]], atol=1e-6)
    assert len(calls) == 4


@pytest.mark.skipif(not has_bfloat16(torch.device("cpu")), reason="this CPU has no bfloat16")
@pytest.mark.parametrize("network", ["lcnn", "widecnn"])
def test_pgd_in_bfloat16_is_as_strong_as_in_float32(network, speech):
    torch.manual_seed(0)
    pad = Pad(PadSpec(network, 64, (8, 8, 16, 16, 16))).eval().requires_grad_(False)
    clips = Clips.unpadded(log_spectrogram(torch.stack([clip[8000:20000] for clip in speech[:4]])))
    attack = adaptive_pgd(0.3, 20)
    exact = attack(lambda features: pad.score(clips.replaced(features)), clips.features)
    rises = [(pad.score(clips.replaced(f)) - pad.score(clips)).sum() for f in (exact, by_gradient(attack, pad)(clips))]
    assert rises[1] > 0.95 * rises[0] > 0


def test_stored_cepstra_are_those_that_an_attack_differentiates(speech):
    mfcc = AsvMfcc()
    for clip, stored in zip(speech, mfcc.of_clips([clip.numpy() for clip in speech]), strict=True):
        np.testing.assert_allclose(stored, mfcc(log_spectrogram(clip[None]))[0], atol=1e-3)
