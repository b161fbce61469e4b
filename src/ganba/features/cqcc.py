"""Constant-Q cepstral coefficients, as the ASVspoof organisers define them."""

from functools import lru_cache

import numpy as np
import torch
from scipy.fft import idct
from scipy.interpolate import CubicSpline
from torch import Tensor

from ganba.errors import InputError
from ganba.features.cepstra import front_end
from ganba.features.constant_q import (
    BANDS,
    GROUP_BANDS,
    LOWEST_HZ,
    centres_hz,
    fast_length,
    frame_count,
    log_power_groups,
)
from ganba.features.deltas import with_deltas

GRID_STEP_HZ = LOWEST_HZ / 16
DELTA_REACH = 3


@front_end
def cqcc(waveform: np.ndarray, coefficients: int = 20, *, pad: bool = True) -> np.ndarray:
    """16 kHz `[samples]` to `[frames, 3 * coefficients]`: cepstra from C0 up, then both deltas, 117 frames a second.

    The transform spans the whole clip, so its speed depends on the factors of the clip's length. With `pad`, zeros
    extend the clip to a quick length and their frames are dropped. Without, it is transformed as it is.
    """
    if not 1 <= coefficients <= BANDS:
        raise InputError(f"Asked for {coefficients} cepstral coefficients; give from 1 to {BANDS}.")
    length = fast_length(len(waveform)) if pad else len(waveform)
    dtype = getattr(torch, waveform.dtype.name)
    projection, cepstra = _projection(coefficients, dtype), torch.zeros(coefficients, frame_count(length), dtype=dtype)
    for weights, log_power in zip(projection, log_power_groups(waveform, length), strict=True):
        cepstra.addmm_(weights, log_power)
    return with_deltas(cepstra.T[: frame_count(len(waveform))].contiguous().numpy(), DELTA_REACH)


@lru_cache(maxsize=8)
def _projection(coefficients: int, dtype: torch.dtype) -> tuple[Tensor, ...]:
    """Spline resampling onto the linear grid, then the DCT along frequency. Both are linear, so they are one matrix."""
    centres = centres_hz()
    grid = np.arange(centres[0], centres[-1], GRID_STEP_HZ)
    cosines = idct(np.eye(coefficients, len(grid)), norm="ortho")
    matrix = cosines @ CubicSpline(centres, np.eye(BANDS))(grid)
    return torch.from_numpy(matrix).to(dtype).split(GROUP_BANDS, dim=1)
