"""Whole clips from a packed store, in padded batches of similar length."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ganba.audio.pcm import FULL_SCALE
from ganba.corpus.store import PackedStore
from ganba.features.spectrogram import frame_count, log_spectrogram
from ganba.progress import track

# Small batches stay in a CPU's cache; a GPU needs large ones to be busy.
BATCH_FRAMES = {"cpu": 2_000, "cuda": 50_000}
# A PAD repeats a short clip to fill its window, so on a GPU, where memory is the limit, it counts as a long one.
LEAST_FRAMES = {"cpu": 1, "cuda": 600}


class Clips(NamedTuple):
    """`features` is [batch, frames, coefficients]. A clip's frames past its count in `frames` are padding."""

    features: Tensor
    frames: Tensor

    @classmethod
    def unpadded(cls, features: Tensor) -> "Clips":
        return cls(features, torch.full((features.shape[0],), features.shape[1], device=features.device))

    def replaced(self, features: Tensor) -> "Clips":
        return Clips(features, self.frames)


class Audio(NamedTuple):
    """`waveform` is [batch, samples]. A clip's samples past its count in `samples` are zeros."""

    waveform: Tensor
    samples: Tensor

    @classmethod
    def unpadded(cls, waveform: Tensor) -> "Audio":
        return cls(waveform, torch.full((len(waveform),), waveform.shape[1], device=waveform.device))

    def mask(self) -> Tensor:
        return torch.arange(self.waveform.shape[1], device=self.samples.device) < self.samples[:, None]

    def rms(self) -> Tensor:
        return (self.waveform.square().sum(1) / self.samples).sqrt()

    def replaced(self, waveform: Tensor) -> "Audio":
        return Audio(waveform, self.samples)

    def rounded(self) -> "Audio":
        """As a 16-bit file would hold it."""
        levels = (self.waveform * FULL_SCALE).round().clamp(-FULL_SCALE, FULL_SCALE - 1)
        return self.replaced(levels / FULL_SCALE * self.mask())

    def spectrogram(self) -> Clips:
        return Clips(log_spectrogram(self.waveform), frame_count(self.samples))


class HeldClips:
    """A few clips in memory, read like a store."""

    def __init__(self, clips: Sequence[np.ndarray]) -> None:
        self._clips = clips
        self.lengths = np.array([len(clip) for clip in clips])

    def __getitem__(self, index: int) -> np.ndarray:
        return self._clips[index]


ClipSource = PackedStore | HeldClips


def to_waveform(samples: Tensor) -> Tensor:
    return samples if samples.is_floating_point() else samples.float() / FULL_SCALE


def _padded(store: ClipSource, rows: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor]:
    padded = pad_sequence([torch.tensor(store[row]) for row in rows], batch_first=True)
    return padded.to(device), torch.tensor(store.lengths[rows], device=device)


def load_audio(store: ClipSource, rows: np.ndarray, device: torch.device) -> Audio:
    padded, lengths = _padded(store, rows, device)
    return Audio(to_waveform(padded), lengths)


def load_clips(store: ClipSource, rows: np.ndarray, device: torch.device) -> Clips:
    """Stored features as they are, or the spectrograms of stored audio."""
    if store[rows[0]].ndim == 1:
        return load_audio(store, rows, device).spectrogram()
    return Clips(*_padded(store, rows, device))


def batch_positions(
    store: ClipSource, rows: np.ndarray, device: torch.device, description: str
) -> Iterator[np.ndarray]:
    """Positions in `rows`, grouped by length, longest first."""
    if not len(rows):
        return
    lengths = store.lengths[rows]
    frames = frame_count(lengths) if store[rows[0]].ndim == 1 else lengths
    order = np.argsort(-frames, kind="stable")
    batches, start = [], 0
    while start < len(order):
        size = max(1, BATCH_FRAMES[device.type] // max(frames[order[start]], LEAST_FRAMES[device.type]))
        batches.append(order[start : start + size])
        start += size
    yield from track(batches, description)


def clip_batches(
    store: ClipSource, rows: np.ndarray, device: torch.device, description: str
) -> Iterator[tuple[np.ndarray, Clips]]:
    for positions in batch_positions(store, rows, device, description):
        yield positions, load_clips(store, rows[positions], device)
