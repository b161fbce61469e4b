"""The silence around an utterance: a known shortcut in spoofing corpora, to be removed or measured."""

import numpy as np

from ganba import SAMPLE_RATE
from ganba.features.frames import HOP_SAMPLES

SILENCE_BELOW_PEAK_DB = 30
FRAME_SIZE = 400
POWER_FLOOR = 1e-10
SHORTEST_TRIMMED = SAMPLE_RATE // 5


def _sound_span(waveform: np.ndarray) -> tuple[int, int]:
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(waveform, FRAME_SIZE // 2) ** 2, FRAME_SIZE)[::HOP_SAMPLES]
    power = np.maximum(frames.mean(axis=1), POWER_FLOOR)
    sound = np.flatnonzero(power > power.max() * 10 ** (-SILENCE_BELOW_PEAK_DB / 10))
    return int(sound[0]) * HOP_SAMPLES, min(int(sound[-1] + 1) * HOP_SAMPLES, len(waveform))


def trim_silence(waveform: np.ndarray) -> np.ndarray:
    """Cut leading and trailing silence from float `[samples]`, but never to less than 0.2 s. Pauses stay."""
    start, stop = _sound_span(waveform)
    length = max(stop - start, SHORTEST_TRIMMED)
    start = max(0, min((start + stop - length) // 2, len(waveform) - length))
    return waveform[start : start + length]


def silence_features(waveform: np.ndarray) -> np.ndarray:
    """Leading silence, trailing silence and total duration, in seconds."""
    start, stop = _sound_span(waveform)
    return np.array([start, len(waveform) - stop, len(waveform)], dtype=np.float32) / SAMPLE_RATE
