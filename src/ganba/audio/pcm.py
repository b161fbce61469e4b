"""The 16-bit form in which audio is stored."""

import numpy as np
from numpy.typing import NDArray

FULL_SCALE = 32_768


def to_int16(waveform: NDArray[np.floating]) -> NDArray[np.int16]:
    """Round to 16 bits, clipping what lies outside [−1, 1)."""
    return np.clip(np.rint(waveform * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def to_float32(samples: NDArray[np.int16]) -> NDArray[np.float32]:
    """The exact inverse of `to_int16`."""
    return np.multiply(samples, 1 / FULL_SCALE, dtype=np.float32)
