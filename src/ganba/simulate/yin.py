"""The YIN pitch estimator (de Cheveigné and Kawahara, 2002). The equation numbers are the paper's."""

import math

import numpy as np
import scipy.fft

from ganba.simulate.frames import Samples


def yin(waveform: Samples, rate: int, hertz: tuple[float, float], length: int, hop: int, threshold: float) -> Samples:
    """The pitch of each centred frame of `length` samples, searched for between the two ends of `hertz`."""
    shortest, longest = math.floor(rate / hertz[1]), math.ceil(rate / hertz[0])
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(waveform, length // 2), length)[::hop]
    aperiodicity = _normalised_difference(frames, longest)[:, shortest - 1 :]

    walled = np.pad(aperiodicity, ((0, 0), (1, 1)), constant_values=np.inf)
    is_dip = (aperiodicity < threshold) & (aperiodicity < walled[:, :-2]) & (aperiodicity <= walled[:, 2:])
    lags = np.where(is_dip.any(axis=1), is_dip.argmax(axis=1), aperiodicity.argmin(axis=1))
    return rate / (shortest + lags + _vertex_offsets(aperiodicity, lags))


def _normalised_difference(frames: Samples, longest: int) -> Samples:
    """Eq. 7 and 8 at the lags 1 to `longest`, as `[frames, longest]`."""
    size = scipy.fft.next_fast_len(2 * frames.shape[1] - 1, real=True)
    spectra = scipy.fft.rfft(frames, size)
    correlation = scipy.fft.irfft(spectra.real**2 + spectra.imag**2, size)
    shifted_out = np.cumsum(frames[:, :longest] ** 2, axis=1)
    shifted_out[:, 0] = 0  # As in librosa's YIN, whose pitch tracks this one must reproduce.
    difference = 2 * (correlation[:, :1] - correlation[:, 1 : longest + 1]) - shifted_out
    running_mean = np.cumsum(difference, axis=1) / np.arange(1, longest + 1)
    return difference / (running_mean + np.finfo(float).tiny)


def _vertex_offsets(curves: Samples, lags: np.ndarray) -> Samples:
    """How far from each lag the parabola through it and its neighbours has its lowest point. 0 at either end."""
    inner = np.clip(lags, 1, curves.shape[1] - 2)
    before, at, after = np.take_along_axis(curves, inner[:, None] + [-1, 0, 1], axis=1).T
    slope, curvature = (after - before) / 2, after + before - 2 * at
    return np.divide(-slope, curvature, out=np.zeros_like(at), where=(lags == inner) & (abs(slope) < abs(curvature)))
