import librosa
import numpy as np
import pytest

from ganba.classical.silence_baseline import SilenceBaseline
from ganba.features.silence import silence_features, trim_silence


def burst(leading, sound, trailing):
    levels = np.repeat([1e-4, 0.1, 1e-4], [leading, sound, trailing])
    return (levels * np.random.default_rng(0).standard_normal(len(levels))).astype(np.float32)


@pytest.mark.parametrize("gain", [1, 0.05])
def test_silence_is_measured_in_seconds_at_any_level(gain):
    np.testing.assert_allclose(silence_features(gain * burst(8000, 16_000, 4000)), [0.5, 0.25, 1.75], atol=0.025)


@pytest.mark.parametrize("seed", range(20))
def test_the_sound_lies_where_librosa_finds_it(seed):
    random = np.random.default_rng(seed)
    levels = np.repeat(10 ** random.uniform(-6, 0, 8), random.integers(1, 3000, 8)) * 10 ** random.uniform(-4, 0)
    waveform = (levels * random.standard_normal(len(levels))).astype(np.float32)
    _, (start, stop) = librosa.effects.trim(waveform, top_db=30, frame_length=400, hop_length=160)
    np.testing.assert_allclose(silence_features(waveform)[:2] * 16_000, [start, len(waveform) - stop], atol=0.01)


def test_trimming_keeps_the_pauses_inside():
    assert len(trim_silence(np.tile(burst(8000, 4000, 4000), 2))) == pytest.approx(20_000, abs=600)


@pytest.mark.parametrize(("leading", "trailing"), [(0, 9000), (9000, 0), (9000, 9000)])
def test_a_click_is_kept_inside_a_fifth_of_a_second(leading, trailing):
    waveform = burst(leading, 100, trailing)
    trimmed = trim_silence(waveform)
    assert len(trimmed) == 3200
    assert (np.abs(trimmed) > 0.01).sum() == (np.abs(waveform) > 0.01).sum()


@pytest.mark.parametrize("samples", [1000, 16_000])
def test_digital_silence_stays_whole(samples):
    assert len(trim_silence(np.zeros(samples, dtype=np.float32))) == samples


def test_the_baseline_finds_a_shortcut_that_is_not_monotone_and_invents_none():
    random = np.random.default_rng(0)
    labels = np.arange(800) % 2 == 0
    features = random.uniform(0, 1, (800, 3))

    def accuracy():
        scores = SilenceBaseline.fit(features[:400], labels[:400]).score(features[400:])
        return ((scores > 0) == labels[400:]).mean()

    assert 0.4 < accuracy() < 0.6
    features[:, 1] = np.where(labels, 0.2, random.choice([0.0, 1.0], 800))
    assert accuracy() > 0.95
