"""Audio as callers give it, brought to the form that the graphs take."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.decode import decode
from ganba.audio.pcm import to_float32
from ganba.errors import InputError, TooLongError
from ganba.runtime.refusals import CAUSES, MIN_SPEECH_SECONDS, Refusal

MAX_SECONDS = 600.0
# The graphs' memory grows with their input, so anything longer is judged in stretches.
WHOLE_SECONDS = 120.0
STRETCH_SECONDS = 20.0

# A local file, the encoded bytes of one, or mono samples at 16 kHz.
Audio = Union[str, os.PathLike[str], bytes, NDArray[Any], "Recording"]


class RefusedAudioError(InputError):
    """Audio that decodes, but that the networks cannot judge."""

    refusal: Refusal


@dataclass(frozen=True)
class Recording:
    """`check_wanted` is called before each stretch, and raises to give up work that no one waits for any more."""

    name: str
    waveform: NDArray[np.float32]
    check_wanted: Callable[[], None] = lambda: None

    @classmethod
    def read(cls, audio: Audio, max_seconds: float = MAX_SECONDS) -> "Recording":
        if isinstance(audio, Recording):
            return audio
        if isinstance(audio, np.ndarray):
            recording = cls("The audio", _from_array(audio, max_seconds))
        elif isinstance(audio, bytes | bytearray | memoryview):
            recording = cls("The audio", decode(bytes(audio), max_seconds))
        elif isinstance(audio, str | os.PathLike):
            recording = cls(str(audio), decode(Path(audio), max_seconds))
        else:
            raise InputError(f"Audio cannot be a {type(audio).__name__}. Give a path, bytes or a NumPy array.")
        # The graphs cannot run on less than a frame.
        if recording.seconds < MIN_SPEECH_SECONDS:
            raise recording.refused(Refusal.TOO_LITTLE_SPEECH)
        return recording

    @property
    def seconds(self) -> float:
        return len(self.waveform) / SAMPLE_RATE

    @property
    def is_long_call(self) -> bool:
        return self.seconds > WHOLE_SECONDS

    def stretches(self) -> Iterator["Recording"]:
        """What the graphs are run on: the clip itself, or equal parts that cover a long call."""
        count = math.ceil(self.seconds / STRETCH_SECONDS) if self.is_long_call else 1
        for start, end in pairwise(len(self.waveform) * part // count for part in range(count + 1)):
            self.check_wanted()
            place = f" from {start // SAMPLE_RATE} s to {end // SAMPLE_RATE} s" if self.is_long_call else ""
            yield Recording(self.name + place, self.waveform[start:end])

    def refused(self, code: int) -> RefusedAudioError:
        error = RefusedAudioError(f"{self.name} {CAUSES[Refusal(code)]}.")
        error.refusal = Refusal(code)
        return error


def _from_array(samples: NDArray[Any], max_seconds: float) -> NDArray[np.float32]:
    if samples.ndim != 1:
        raise InputError(f"The audio has shape {samples.shape}. Give mono samples at 16 kHz, with one axis.")
    if len(samples) > max_seconds * SAMPLE_RATE:
        raise TooLongError(f"The audio is longer than the limit of {max_seconds:g} s. Cut it into shorter clips.")
    if samples.dtype == np.int16:
        return to_float32(samples)
    if samples.dtype.kind != "f":
        raise InputError(f"The audio has samples of type {samples.dtype}. Give floats in [−1, 1], or int16.")
    with np.errstate(over="ignore"):
        return samples.astype(np.float32)
