"""What the front ends of single clips share: their input contract, framing, and filter-bank cepstra."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ganba import SAMPLE_RATE
from ganba.errors import InputError
from ganba.features.filter_banks import dct_matrix
from ganba.features.frames import FFT_SAMPLES, HOP_SAMPLES

SHORTEST_CLIP = SAMPLE_RATE // 10
# The challenge baselines add the double-precision epsilon before taking a logarithm.
POWER_FLOOR = 2.0**-52


def front_end[**Options](
    extract: Callable[Concatenate[np.ndarray, Options], np.ndarray],
) -> Callable[Concatenate[Any, Options], Any]:
    """It then checks its clip, and answers a torch tensor with one on the same device."""

    @wraps(extract)
    def checked(waveform: Any, /, *args: Options.args, **kwargs: Options.kwargs) -> Any:
        if not isinstance(waveform, np.ndarray):
            return waveform.new_tensor(checked(waveform.numpy(force=True), *args, **kwargs))
        _check_waveform(waveform)
        return extract(waveform, *args, **kwargs)

    return checked


def _check_waveform(waveform: np.ndarray) -> None:
    if waveform.ndim != 1 or waveform.dtype not in (np.float32, np.float64):
        raise InputError(
            f"Expected one mono clip as float32 or float64 [samples], got {waveform.dtype} {list(waveform.shape)}."
        )
    if len(waveform) < SHORTEST_CLIP:
        raise InputError(f"The clip has {len(waveform)} samples; cepstra need at least {SHORTEST_CLIP} (0.1 s).")


def frame_powers(waveform: np.ndarray, window: np.ndarray) -> np.ndarray:
    """[frames, 257], every 10 ms."""
    frames = sliding_window_view(waveform, len(window))[::HOP_SAMPLES]
    # NumPy transforms several frames at once only if it need not pad them, and in float32 only if it scales them.
    padded = np.zeros((len(frames), FFT_SAMPLES), waveform.dtype)
    np.multiply(frames, (window * FFT_SAMPLES).astype(waveform.dtype), out=padded[:, : len(window)])
    squares = np.square(np.fft.rfft(padded, norm="forward").view(waveform.dtype))
    return squares[:, ::2] + squares[:, 1::2]


def filter_bank_cepstra(waveform: np.ndarray, window_size: int, filters: np.ndarray, coefficients: int) -> np.ndarray:
    """Orthonormal DCT of the natural-log energies of `filters` `[257, bands]`, on Hamming frames.

    Zeros complete the last frame, so every sample is heard.
    """
    padded = np.pad(waveform, (0, (window_size - len(waveform)) % HOP_SAMPLES))
    energies = frame_powers(padded, np.hamming(window_size)) @ filters
    return np.log(energies + POWER_FLOOR) @ dct_matrix(filters.shape[1], coefficients)
