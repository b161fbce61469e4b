"""Audio as callers give it, brought to the form that the graphs take."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.decode import decode
from ganba.audio.pcm import to_float32
from ganba.errors import InputError
from ganba.runtime.refusals import CAUSES, MAX_SECONDS, MIN_SPEECH_SECONDS, Refusal

# A local file, the encoded bytes of one, or mono samples at 16 kHz.
Audio = str | os.PathLike[str] | bytes | NDArray[Any]


@dataclass(frozen=True)
class Recording:
    name: str
    waveform: NDArray[np.float32]

    @classmethod
    def read(cls, audio: Audio) -> "Recording":
        if isinstance(audio, np.ndarray):
            recording = cls("The audio", _from_array(audio))
        elif isinstance(audio, bytes | bytearray | memoryview):
            recording = cls("The audio", decode(bytes(audio), MAX_SECONDS))
        elif isinstance(audio, str | os.PathLike):
            recording = cls(str(audio), decode(Path(audio), MAX_SECONDS))
        else:
            raise InputError(f"Audio cannot be a {type(audio).__name__}. Give a path, bytes or a NumPy array.")
        # The graphs cannot run on less than a frame.
        if len(recording.waveform) < MIN_SPEECH_SECONDS * SAMPLE_RATE:
            raise recording.refused(Refusal.TOO_LITTLE_SPEECH)
        return recording

    def refused(self, code: int) -> InputError:
        return InputError(f"{self.name} {CAUSES[Refusal(code)]}.")


def _from_array(samples: NDArray[Any]) -> NDArray[np.float32]:
    if samples.ndim != 1:
        raise InputError(f"The audio has shape {samples.shape}. Give mono samples at 16 kHz, with one axis.")
    if len(samples) > MAX_SECONDS * SAMPLE_RATE:
        raise InputError(f"The audio is longer than the limit of {MAX_SECONDS:g} s. Cut it into shorter clips.")
    if samples.dtype == np.int16:
        return to_float32(samples)
    if samples.dtype.kind != "f":
        raise InputError(f"The audio has samples of type {samples.dtype}. Give floats in [−1, 1], or int16.")
    with np.errstate(over="ignore"):
        return samples.astype(np.float32)
