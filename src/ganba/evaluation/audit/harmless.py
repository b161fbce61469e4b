"""Changes that real users' audio undergoes, applied to bona fide speech and spoofs alike."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ganba.audio.codecs import CODECS, through_codec
from ganba.audio.pcm import to_float32, to_int16
from ganba.evaluation.measuring import Subject, measure_samples
from ganba.evaluation.scoreboard import Changed
from ganba.features.silence import trim_silence

Harmless = Callable[[np.ndarray], np.ndarray]


def _noise(decibels: float, samples: np.ndarray) -> np.ndarray:
    waveform = to_float32(samples)
    level = np.sqrt(np.mean(waveform**2)) * 10 ** (-decibels / 20)
    return to_int16(waveform + level * np.random.default_rng(len(samples)).standard_normal(len(samples)))


def _gain(decibels: float, samples: np.ndarray) -> np.ndarray:
    return to_int16(to_float32(samples) * 10 ** (decibels / 20))


def _coded(codec: str, samples: np.ndarray) -> np.ndarray:
    return _coded_once(codec, samples.tobytes())


@lru_cache(512)
def _coded_once(codec: str, samples: bytes) -> np.ndarray:
    """Every system of a run gets the same clips, and encoding costs more than scoring."""
    return through_codec(np.frombuffer(samples, np.int16), codec)


# From 16-bit samples to 16-bit samples, so that a louder clip may clip.
HARMLESS: dict[str, Harmless] = {
    # The others' baseline, on the same sample of clips.
    "unchanged": lambda samples: samples,
    "noise-30db": partial(_noise, 30),
    "gain-down-12db": partial(_gain, -12),
    "gain-up-12db": partial(_gain, 12),
    **{name: partial(_coded, name) for name in CODECS},
    "trim-silence": lambda samples: to_int16(trim_silence(to_float32(samples))),
}


def measure_harmless(subject: Subject, name: str, rows: np.ndarray) -> Changed:
    return measure_samples(subject.victim, rows, lambda row: HARMLESS[name](subject.board.corpus.audio[row]), name)
