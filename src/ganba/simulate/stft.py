"""A short-time Fourier transform of any size, with centred Hann frames that overlap by three quarters."""

from functools import lru_cache

import numpy as np
import scipy.fft

from ganba.simulate.frames import Samples, Spectra, hann, sum_frames

OVERLAP = 4


def stft(waveform: Samples, size: int) -> Spectra:
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(waveform, size // 2), size)[:: size // OVERLAP]
    return scipy.fft.rfft(frames * hann(size))


def istft(spectra: Spectra, samples: int) -> Samples:
    frames = scipy.fft.irfft(spectra)
    count, size = frames.shape
    kept = slice(size // 2, size // 2 + samples)
    return sum_frames(frames * hann(size), size // OVERLAP)[kept] / _window_sum(count, size)[kept]


@lru_cache(maxsize=1)
def _window_sum(count: int, size: int) -> Samples:
    return sum_frames(np.tile(hann(size) ** 2, (count, 1)), size // OVERLAP)
