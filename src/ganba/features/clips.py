"""Whole clips from a packed store, in padded batches of similar length."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ganba.corpus.store import PackedStore
from ganba.features.spectrogram import frame_count, log_spectrogram
from ganba.progress import track

# Small batches stay in a CPU's cache; a GPU needs large ones to be busy.
BATCH_FRAMES = {"cpu": 2_000, "cuda": 60_000}


class Clips(NamedTuple):
    """`features` is [batch, frames, coefficients]. A clip's frames past its count in `frames` are padding."""

    features: Tensor
    frames: Tensor

    @classmethod
    def unpadded(cls, features: Tensor) -> "Clips":
        return cls(features, torch.full((features.shape[0],), features.shape[1], device=features.device))

    def replaced(self, features: Tensor) -> "Clips":
        return Clips(features, self.frames)


class HeldClips:
    """A few clips in memory, read like a store."""

    def __init__(self, clips: Sequence[np.ndarray]) -> None:
        self._clips = clips
        self.lengths = np.array([len(clip) for clip in clips])

    def __getitem__(self, index: int) -> np.ndarray:
        return self._clips[index]


ClipSource = PackedStore | HeldClips


def to_waveform(samples: Tensor) -> Tensor:
    return samples if samples.is_floating_point() else samples.float() / 32768


def load_clips(store: ClipSource, rows: np.ndarray, device: torch.device) -> Clips:
    """Stored features as they are, or the spectrograms of stored audio."""
    padded = pad_sequence([torch.tensor(store[row]) for row in rows], batch_first=True).to(device)
    lengths = store.lengths[rows]
    if padded.ndim == 2:
        padded, lengths = log_spectrogram(to_waveform(padded)), frame_count(lengths)
    return Clips(padded, torch.tensor(lengths, device=device))


def clip_batches(
    store: ClipSource, rows: np.ndarray, device: torch.device, description: str
) -> Iterator[tuple[np.ndarray, Clips]]:
    """Yield positions in `rows` with their clips, longest first."""
    if not len(rows):
        return
    lengths = store.lengths[rows]
    frames = frame_count(lengths) if store[rows[0]].ndim == 1 else lengths
    order = np.argsort(-frames, kind="stable")
    batches, start = [], 0
    while start < len(order):
        size = max(1, BATCH_FRAMES[device.type] // frames[order[start]])
        batches.append(order[start : start + size])
        start += size
    for positions in track(batches, description):
        yield positions, load_clips(store, rows[positions], device)
