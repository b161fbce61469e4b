"""Shortcuts that are planted in one class are found, and then are gone or named."""

import numpy as np
import pytest
from scipy import signal, stats

from ganba.audio.pcm import to_int16
from ganba.simulate.equalising import Equaliser, clip_cues, matched

IS_BONAFIDE = np.arange(80) < 40


def plain_clip(rng):
    return rng.standard_normal(rng.integers(9000, 12000)) * 10 ** rng.uniform(-1.7, -1.3)


def low_passed(clip, hertz):
    return signal.sosfilt(signal.cheby2(16, 90, hertz, fs=16000, output="sos"), clip)


def share_above(clip, hertz):
    power = np.abs(np.fft.rfft(clip * np.hanning(len(clip)))) ** 2
    return power[np.fft.rfftfreq(len(clip), 1 / 16000) > hertz].sum() / power.sum()


# How the spoofs are spoilt, and a measure of it that shares no code with the product.
PLANTED = {
    "level": (lambda clip: clip * 4, np.std),
    "leading silence": (lambda clip: np.pad(clip, (4000, 0)), lambda clip: np.flatnonzero(clip)[0] > 800),
    "bandwidth": (lambda clip: low_passed(clip, 4000), lambda clip: share_above(clip, 4500) > 1e-4),
    "band edge": (
        lambda clip: signal.lfilter(signal.firwin(61, 7600, fs=16000), 1, clip),
        lambda c: share_above(c, 7700) > 0.02,
    ),
}


def equalise(spoil, enabled=True):
    rng = np.random.default_rng(0)
    clips = [to_int16(plain_clip(rng) if real else spoil(plain_clip(rng))) for real in IS_BONAFIDE]
    equaliser = Equaliser([clip_cues(clip, 16000) for clip in clips], IS_BONAFIDE, enabled)
    return clips, [equaliser.equalised(index, clip) for index, clip in enumerate(clips)], equaliser


@pytest.mark.parametrize("cue", PLANTED)
def test_a_planted_shortcut_is_found_and_removed(cue):
    spoil, measure = PLANTED[cue]
    before, after, equaliser = equalise(spoil)

    def distance(clips):
        values = np.array([measure(clip) for clip in clips], float)
        return stats.ks_2samp(values[IS_BONAFIDE], values[~IS_BONAFIDE], method="asymp").statistic

    assert equaliser.before[cue] < 5
    assert distance(before) > 0.9 and distance(after) < 0.2


def test_a_shortcut_that_cannot_be_removed_stays_measured_and_the_audio_untouched():
    before, after, equaliser = equalise(lambda clip: np.tile(clip, 2))
    found = equaliser.shortcuts([clip_cues(clip, 16000) for clip in after])
    assert [cue for cue, rate in found.after.items() if rate < found.bound] == ["duration", "all together"]
    assert all(map(np.array_equal, before, after))


def test_equalising_can_be_turned_off():
    before, after, equaliser = equalise(PLANTED["level"][0], enabled=False)
    assert equaliser.before["level"] < 5 and all(map(np.array_equal, before, after))


@pytest.mark.parametrize("seed", range(5))
def test_matching_only_lowers_and_leaves_one_distribution(seed):
    rng = np.random.default_rng(seed)
    values, is_bonafide = np.r_[rng.normal(0, 3, 200), rng.exponential(1, 900)], np.arange(1100) < 200
    targets = matched(values, is_bonafide)
    assert (targets <= values).all() and (targets == values).any()
    assert stats.ks_2samp(targets[is_bonafide], targets[~is_bonafide]).statistic < 0.02
