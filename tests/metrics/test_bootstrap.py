import numpy as np
import pytest

from ganba.errors import InputError
from ganba.metrics.bootstrap import eer_interval, paired_interval, resample_eers
from ganba.metrics.curves import eer

SPEAKERS = np.repeat(np.arange(12), 30)


def draw(seed, speaker_spread=0.0):
    generator = np.random.default_rng(seed)
    offsets = speaker_spread * generator.normal(size=12)[SPEAKERS]
    return generator.normal(2 + offsets), generator.normal(-offsets)


@pytest.mark.parametrize(("decimals", "floor"), [(8, -np.inf), (0, -np.inf), (1, 2.5)])
def test_it_equals_literal_resampling(decimals, floor):
    positive, negative = (np.where(values < floor, -np.inf, values.round(decimals)) for values in draw(0, 1))
    generator = np.random.default_rng(3)
    eers = []
    for _ in range(100):
        rows = np.concatenate([np.flatnonzero(speaker == SPEAKERS) for speaker in generator.integers(12, size=12)])
        eers.append(eer(positive[rows], negative[rows]))
    interval = eer_interval(positive, negative, SPEAKERS, SPEAKERS, seed=3, resamples=100)
    assert interval == pytest.approx(np.percentile(eers, [2.5, 97.5]))


def test_speakers_who_differ_widen_the_interval():
    classes, trials = draw(1, speaker_spread=1), np.arange(SPEAKERS.size)
    assert np.ptp(eer_interval(*classes, SPEAKERS, SPEAKERS)) > 2 * np.ptp(eer_interval(*classes, trials, trials))


def test_the_difference_is_paired():
    positive, negative = draw(2, speaker_spread=1)
    resampled = resample_eers(positive, negative, SPEAKERS, SPEAKERS)
    assert paired_interval(resampled, resample_eers(2 * positive, 2 * negative, SPEAKERS, SPEAKERS)) == (0, 0)
    assert paired_interval(resampled, resample_eers(positive - 1, negative, SPEAKERS, SPEAKERS))[1] < 0


def test_resamples_without_a_class_are_left_out():
    assert eer_interval([1, 2], [0, 0], ["a", "a"], ["b", "c"]) == (0, 0)


def test_one_speaker_gives_no_interval():
    assert np.isnan(eer_interval([1, 2], [0], ["a", "a"], ["a"])).all()


def test_every_trial_needs_a_speaker():
    with pytest.raises(InputError, match="2 scores but 1 speakers"):
        eer_interval([1, 2], [0], ["a"], ["b"])
