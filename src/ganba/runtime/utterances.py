"""Finding the speech in a call, between its silences, its tones and its hold music."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.runtime.recording import Recording, Waveform
from ganba.runtime.refusals import LARGEST_SAMPLE, Refusal

# A frame is 20 ms on from the last, and long enough to part the notes of a chord.
HOP, WINDOW = SAMPLE_RATE // 50, 1024
BAND = slice(200 * WINDOW // SAMPLE_RATE, 3400 * WINDOW // SAMPLE_RATE)
BLOCK_FRAMES, CONTEXT_FRAMES = 1500, 100
# In decibels. Anything fainter against the caller is the other side's echo.
BELOW_LOUDEST, ABOVE_NOISE, FAINTEST = 30.0, 8.0, -20.0
# A note keeps its partials for this long. A voice's move with its pitch.
NOTE_FRAMES, MOST_STEADINESS, STEADINESS_REACH = 9, 0.4, 50
# Below about 600 Hz, a steady voice's partials move too little to tell.
LOW_BINS, TONE_BINS = 28, 14
BUZZ_COVER, BUZZ_BINS = 2.0, 6
PAUSE_REACH, KEPT_AROUND = 8, 5
# A piece fits one window of the pretrained detector.
LONGEST_PIECE, SHORTEST_PIECE = 100, 20
_HANN = np.hanning(WINDOW).astype(np.float32)


@dataclass(frozen=True)
class Piece:
    """Up to 2 s of speech, and when it starts."""

    start: float
    waveform: Waveform

    @property
    def seconds(self) -> float:
        return len(self.waveform) / SAMPLE_RATE


class SpeechFinder:
    """Iterating gives a call's pieces in order. `seconds` is then its length, and `has_sound` false for silence."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._loudest, self.seconds, self.has_sound = recording, -np.inf, 0.0, False

    def __iter__(self) -> Iterator[Piece]:
        # `held` starts at the call's frame `first`, and its frames before `done` are only context.
        held, first, done = np.zeros(0, np.float32), 0, 0
        for block in self._recording.blocks(BLOCK_FRAMES * HOP):
            if not (np.abs(block) < LARGEST_SAMPLE).all():
                raise self._recording.refused(Refusal.NOT_FINITE)
            self.seconds += len(block) / SAMPLE_RATE
            held = np.concatenate([held, block])
            limit = max(done, len(held) // HOP - CONTEXT_FRAMES)
            for start, end in self._spans(held, done):
                if end > limit:
                    limit = min(limit, start)
                    break
                yield Piece((first + start) * HOP / SAMPLE_RATE, held[start * HOP : end * HOP])
            dropped = max(0, limit - CONTEXT_FRAMES)
            held, first, done = held[dropped * HOP :], first + dropped, limit - dropped
        for start, end in self._spans(held, done):
            yield Piece((first + start) * HOP / SAMPLE_RATE, held[start * HOP : end * HOP])

    def _spans(self, waveform: Waveform, done: int) -> Iterator[tuple[int, int]]:
        is_speech = self._speech(waveform)
        is_speech[:done] = False
        edges = np.flatnonzero(np.diff(is_speech, prepend=False, append=False))
        for start, end in edges.reshape(-1, 2).tolist():
            if end - start >= SHORTEST_PIECE:
                count = -((start - end) // LONGEST_PIECE)
                yield from pairwise(start + (end - start) * part // count for part in range(count + 1))

    def _speech(self, waveform: Waveform) -> NDArray[np.bool_]:
        frames = sliding_window_view(np.pad(waveform, WINDOW // 2, "edge"), WINDOW)[HOP // 2 :: HOP]
        power = np.square(np.abs(np.fft.rfft(frames[: len(waveform) // HOP] * _HANN)[:, BAND])) + 1e-12
        level = 10 * np.log10(power.sum(1))
        sustained = _around(level, 2).min(1)
        self.has_sound |= bool(sustained.max() > FAINTEST)
        is_sound = sustained > max(FAINTEST, min(np.quantile(level, 0.05) + ABOVE_NOISE, sustained.max() - ABOVE_NOISE))
        is_voice = is_sound & (level > _around(level, STEADINESS_REACH).min(1) + ABOVE_NOISE)
        is_voice &= ~_is_music(power, level, is_sound)
        self._loudest = max(self._loudest, sustained[is_voice].max(initial=-np.inf))
        is_voice &= sustained > self._loudest - BELOW_LOUDEST
        return _around(_around(is_voice, PAUSE_REACH + KEPT_AROUND).any(1), PAUSE_REACH).all(1)


def _is_music(power: NDArray[Any], level: NDArray[Any], is_sound: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether the fine structure of the spectrum stays as it is, over the seconds around each frame."""
    # The mains' buzz is steady too, under speech as well. A smooth floor covers whatever never stops.
    floor = BUZZ_COVER * _around(np.quantile(power[::4], 0.1, axis=0), BUZZ_BINS).max(1)
    upper, floor = power[:, LOW_BINS:], floor[LOW_BINS:]
    spectra = np.log1p((upper - floor).clip(0) / (floor + upper.max(1, keepdims=True) / 1000))
    fine = spectra - _around(spectra, 3).mean(2)
    fine /= np.linalg.norm(fine, axis=1, keepdims=True) + 1e-6
    neighbours = (np.roll(fine, shift, axis=0) for shift in (NOTE_FRAMES, -NOTE_FRAMES))
    # At a change of note, one of the two is still the same note.
    likeness = np.maximum(*((fine * other).sum(1) for other in neighbours))
    is_loud = is_sound & (level > _around(level, STEADINESS_REACH).max(1) - BELOW_LOUDEST)
    steady, counted = (_around(values, STEADINESS_REACH).sum(1) for values in (likeness * is_loud, is_loud))
    # A tone or two may lie wholly below those bins.
    filled = (power > power.max(1, keepdims=True) / 1000).sum(1)
    return (steady > MOST_STEADINESS * counted) | (_around(filled * is_loud, PAUSE_REACH).max(1) < TONE_BINS)


def _around(values: NDArray[Any], reach: int) -> Any:
    """Each value of the last axis with its neighbours, along a new one."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(reach, reach)], "edge")
    return sliding_window_view(padded, 2 * reach + 1, axis=-1)
