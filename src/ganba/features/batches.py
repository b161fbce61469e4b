"""Whole clips from a packed store, in padded batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ganba.audio.pcm import FULL_SCALE
from ganba.corpus.store import PackedStore
from ganba.errors import GanbaError
from ganba.features.clips import Audio, Clips
from ganba.features.frames import frame_count
from ganba.progress import track

# Small batches stay in a CPU's cache. On a GPU, PGD on the paper's networks takes half of this for a frame.
CPU_BATCH_FRAMES, GPU_BYTES_A_FRAME = 2_000, 400_000
# A PAD repeats a short clip to fill its window, so on a GPU, where memory is the limit, it counts as a long one.
LEAST_FRAMES = {"cpu": 1, "cuda": 600}


class HeldClips:
    """A few clips in memory, read like a store."""

    def __init__(self, clips: Sequence[np.ndarray]) -> None:
        self._clips = clips
        self.lengths = np.array([len(clip) for clip in clips])

    def __getitem__(self, index: int) -> np.ndarray:
        return self._clips[index]


ClipSource = PackedStore | HeldClips


def batch_frames(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory // GPU_BYTES_A_FRAME
    return CPU_BATCH_FRAMES


def to_waveform(samples: Tensor) -> Tensor:
    return samples if samples.is_floating_point() else samples.float() / FULL_SCALE


def load_batch(store: ClipSource, rows: np.ndarray, device: torch.device) -> Any:
    """`Audio` from a store of audio, and `Clips` from one of features."""
    padded = pad_sequence([torch.tensor(store[row]) for row in rows], batch_first=True).to(device)
    lengths = torch.tensor(store.lengths[rows], device=device)
    return Audio(to_waveform(padded), lengths) if padded.ndim == 2 else Clips(padded, lengths)


def batches(
    store: ClipSource, rows: np.ndarray, device: torch.device, description: str
) -> Iterator[tuple[np.ndarray, Any]]:
    """Each batch with its positions in `rows`, longest clips first."""
    if not len(rows):
        return
    lengths = store.lengths[rows]
    frames = frame_count(lengths) if store[rows[0]].ndim == 1 else lengths
    order = np.argsort(-frames, kind="stable")
    groups, start = [], 0
    while start < len(order):
        size = max(1, batch_frames(device) // max(frames[order[start]], LEAST_FRAMES[device.type]))
        groups.append(order[start : start + size])
        start += size
    for positions in track(groups, description):
        yield positions, load_batch(store, rows[positions], device)


@torch.no_grad()
def over_clips(
    function: Callable[[Any], Tensor], store: ClipSource, rows: np.ndarray, device: torch.device, description: str
) -> np.ndarray:
    """The function's float32 result for each row, in the order of `rows`."""
    return gathered(
        ((positions, function(batch)) for positions, batch in batches(store, rows, device, description)), len(rows)
    )


def gathered(parts: Iterator[tuple[np.ndarray, Tensor]], count: int) -> np.ndarray:
    """Batches of results, put back at their positions."""
    results = np.empty(0, np.float32)
    for positions, values in parts:
        if not len(results):
            results = np.empty((count, *values.shape[1:]), np.float32)
        results[positions] = values.cpu().numpy()
        if not np.isfinite(results[positions]).all():
            raise GanbaError("A model gave NaN or an infinite value for a clip. It must give a number for any speech.")
    return results
