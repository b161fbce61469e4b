"""Audio as callers give it, brought to the form that the graphs take."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.channels import Channel, channel_number
from ganba.audio.decode import as_floats, decode_pieces, joined
from ganba.audio.pcm import to_float32
from ganba.errors import InputError, TooLongError
from ganba.runtime.refusals import CAUSES, MIN_SPEECH_SECONDS, Refusal

# An hour, and a little for those who stop the recording late.
MAX_SECONDS = 3_900.0
# Anything longer is a call, which is never held whole.
CLIP_SECONDS = 30

# A local file, the encoded bytes of one, or mono samples at 16 kHz.
Audio = Union[str, os.PathLike[str], bytes, NDArray[Any], "Recording"]
Waveform = NDArray[np.float32]


@dataclass(frozen=True)
class Recording:
    """`waveform` is all of a clip, and only the opening of a call, whose `pieces` give the whole.

    `check_wanted` is called between a call's parts, and raises to give up work that no one waits for any more.
    """

    name: str
    waveform: Waveform
    pieces: Callable[[], Generator[NDArray[Any]]] | None = None
    check_wanted: Callable[[], None] = lambda: None

    @classmethod
    def read(cls, audio: Audio, max_seconds: float = MAX_SECONDS, channel: Channel = None) -> "Recording":
        if isinstance(audio, Recording):
            return audio
        pieces: Callable[[], Generator[NDArray[Any]]]
        if isinstance(audio, np.ndarray):
            _check_array(audio, max_seconds, channel)
            name, pieces = "The audio", partial(_array_pieces, audio)
        elif isinstance(audio, bytes | bytearray | memoryview):
            name, pieces = "The audio", partial(decode_pieces, bytes(audio), max_seconds, channel)
        elif isinstance(audio, str | os.PathLike):
            name, pieces = str(audio), partial(decode_pieces, Path(audio), max_seconds, channel)
        else:
            raise InputError(f"Audio cannot be a {type(audio).__name__}. Give a path, bytes or a NumPy array.")
        with closing(pieces()) as source:
            opening = next(in_blocks(source, CLIP_SECONDS * SAMPLE_RATE + 1), np.zeros(0, np.float32))
        recording = cls(name, opening, pieces if len(opening) > CLIP_SECONDS * SAMPLE_RATE else None)
        # The graphs cannot run on less than a frame.
        if len(opening) < MIN_SPEECH_SECONDS * SAMPLE_RATE:
            raise recording.refused(Refusal.TOO_LITTLE_SPEECH)
        return recording

    @property
    def is_call(self) -> bool:
        return self.pieces is not None

    def blocks(self, samples: int) -> Iterator[Waveform]:
        assert self.pieces is not None
        with closing(self.pieces()) as source:
            for block in in_blocks(source, samples):
                self.check_wanted()
                yield block

    def refused(self, code: int) -> InputError:
        return InputError(f"{self.name} {CAUSES[Refusal(code)]}.")


def in_blocks(pieces: Iterable[NDArray[Any]], samples: int) -> Iterator[Waveform]:
    """Of this many samples each, but for the last."""
    waiting, count = [], 0
    for piece in pieces:
        waiting.append(piece)
        count += len(piece)
        while count >= samples:
            held = joined(waiting)
            yield as_floats(held[:samples])
            waiting, count = [held[samples:]], count - samples
    if count:
        yield as_floats(joined(waiting))


def _check_array(samples: NDArray[Any], max_seconds: float, channel: Channel) -> None:
    if samples.ndim != 1:
        raise InputError(f"The audio has shape {samples.shape}. Give mono samples at 16 kHz, with one axis.")
    if (channel_number(channel) or 1) > 1:
        raise InputError(f"An array has one channel, so no channel {channel}. Give that channel's samples.")
    if len(samples) > max_seconds * SAMPLE_RATE:
        raise TooLongError(f"The audio is longer than the limit of {max_seconds:g} s. Cut it into shorter clips.")
    if samples.dtype != np.int16 and samples.dtype.kind != "f":
        raise InputError(f"The audio has samples of type {samples.dtype}. Give floats in [−1, 1], or int16.")


def _array_pieces(samples: NDArray[Any]) -> Generator[Waveform]:
    for start in range(0, len(samples), step := CLIP_SECONDS * SAMPLE_RATE):
        piece = samples[start : start + step]
        with np.errstate(over="ignore"):
            piece = to_float32(piece) if piece.dtype == np.int16 else piece.astype(np.float32)
        yield piece
