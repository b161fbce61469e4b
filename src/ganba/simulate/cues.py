"""What can be told about a clip without hearing its speech, and how each such cue is brought down to a target."""

from collections.abc import Mapping

import numpy as np
from scipy import fft, signal

from ganba import SAMPLE_RATE
from ganba.features.silence import silence_features
from ganba.simulate.frames import Samples

SPECTRUM_SAMPLES = 512
# Where the long-term spectrum falls this far below its speech band, the recording holds nothing.
EMPTY_BELOW_DB = 60
SPEECH_BAND_HZ = (200, 3000)
# Resamplers leave their mark between the second of these and 8 kHz.
BELOW_EDGE_HZ, EDGE_HZ = (6500, 7000), (7500, 8000)
SLOPE_HZ = 150
PAUSE_SAMPLES = 320
SHORTEST_SAMPLES = SAMPLE_RATE // 2
TINY = 1e-14

LOWERED = ("bandwidth", "band edge", "level", "leading silence", "trailing silence")


def cues_of(waveform: Samples) -> dict[str, float]:
    """In hertz, seconds and decibels."""
    hertz, power = signal.welch(waveform, SAMPLE_RATE, "blackmanharris", SPECTRUM_SAMPLES, SPECTRUM_SAMPLES // 2)

    def band(edges: tuple[int, int]) -> float:
        return float(_decibels(power[(hertz >= edges[0]) & (hertz <= edges[1])]).mean())

    filled = hertz[_decibels(power) > _decibels(power[hertz <= SPEECH_BAND_HZ[1]].mean()) - EMPTY_BELOW_DB]
    leading, trailing, duration = silence_features(waveform).tolist()
    level = float(_decibels(waveform.var()))
    pauses = waveform[: len(waveform) // PAUSE_SAMPLES * PAUSE_SAMPLES].reshape(-1, PAUSE_SAMPLES).var(axis=1)
    return {
        "bandwidth": float(filled.max(initial=0)),
        "band edge": band(EDGE_HZ) - band(BELOW_EDGE_HZ),
        "duration": duration,
        "level": level,
        "leading silence": leading,
        "trailing silence": trailing,
        "noise floor": float(_decibels(np.quantile(pauses, 0.05))) - level,
    }


def lowered(waveform: Samples, own: Mapping[str, float], targets: Mapping[str, float]) -> Samples:
    """With each cue in `targets` brought down from its `own` value, by cutting, filtering and turning down."""
    start, cut = (
        round((own[cue] - targets.get(cue, own[cue])) * SAMPLE_RATE) for cue in ("leading silence", "trailing silence")
    )
    if len(waveform) - start - cut >= SHORTEST_SAMPLES:
        waveform = waveform[start : len(waveform) - cut]
    if any(targets.get(cue, own[cue]) < own[cue] for cue in ("bandwidth", "band edge")):
        waveform = _filtered(waveform, own, targets)
    if "level" in targets:
        waveform = waveform * 10 ** (min(0.0, targets["level"] - float(_decibels(waveform.var()))) / 20)
    return waveform


def _filtered(waveform: Samples, own: Mapping[str, float], targets: Mapping[str, float]) -> Samples:
    size = fft.next_fast_len(len(waveform) + 4 * SPECTRUM_SAMPLES, real=True)
    hertz = fft.rfftfreq(size, 1 / SAMPLE_RATE)
    drop = targets.get("band edge", own["band edge"]) - own["band edge"]
    # A ramp in decibels whose mean over the edge is that drop.
    decibels = np.interp(hertz, EDGE_HZ, [0, 2 * drop])
    if (cutoff := targets.get("bandwidth", own["bandwidth"])) < own["bandwidth"]:
        decibels += np.interp(hertz, [cutoff - SLOPE_HZ, cutoff + SLOPE_HZ], [0, -2 * EMPTY_BELOW_DB])
    return np.asarray(fft.irfft(fft.rfft(waveform, size) * 10 ** (decibels / 20), size)[: len(waveform)], np.float32)


def _decibels(power: np.ndarray | np.floating) -> np.ndarray:
    return np.asarray(10 * np.log10(power + TINY))
