"""Lazy views of a corpus's features, and the checks that every classifier makes on them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from ganba.errors import InputError


class ClipFeatures(Protocol):
    """A list or a packed store of `[frames, coefficients]`. Items are read one at a time, so they may stay on disk."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> np.ndarray: ...


class LazyFeatures(Sequence[np.ndarray]):
    """A sequence whose items are made when they are asked for."""

    def __init__(self, read: Callable[[int], np.ndarray], indices: Sequence[int]) -> None:
        self._read = read
        self._indices = indices

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return LazyFeatures(self._read, self._indices[index])
        return self._read(self._indices[index])


def select(clips: ClipFeatures, indices: np.ndarray) -> LazyFeatures:
    """The clips at these integer positions, without reading any."""
    return LazyFeatures(clips.__getitem__, indices.tolist())


def checked_clips(clips: ClipFeatures, coefficients: int) -> Iterator[np.ndarray]:
    """Each clip as a float32 copy, once it is known to be finite `[frames, coefficients]`."""
    for index in range(len(clips)):
        clip = np.array(clips[index], dtype=np.float32)
        if clip.ndim != 2 or len(clip) == 0 or clip.shape[1] != coefficients:
            raise InputError(
                f"A clip's features have shape {list(clip.shape)}, not [frames, {coefficients}] with at least one "
                "frame. Train and score on the same kind of features."
            )
        if not np.isfinite(clip).all():
            raise InputError("A clip's features hold NaN or infinity. Extract them again.")
        yield clip


def checked_labels(is_bonafide: np.ndarray, clips: int) -> np.ndarray:
    """One boolean a clip, with both classes present."""
    labels = np.asarray(is_bonafide)
    if labels.shape != (clips,) or not np.isin(labels, (0, 1)).all():
        raise InputError(f"Expected {clips} true or false labels, one a clip; got {labels.dtype} {list(labels.shape)}.")
    if labels.all() or not labels.any():
        raise InputError(f"Fitting needs both classes, but {int(labels.sum())} of {clips} clips are bona fide.")
    return labels.astype(bool)
