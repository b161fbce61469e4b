"""The frame grid that analysis and synthesis share. Frame `t` is centred on sample `t * HOP`."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ganba import SAMPLE_RATE

Samples = NDArray[np.floating]  # float32 throughout, which halves the cost of the transforms
Spectra = NDArray[np.complex64]  # [frames, bins]

HOP = 128
FFT_SIZE = 1024
BINS = FFT_SIZE // 2 + 1
BIN_HZ = SAMPLE_RATE / FFT_SIZE
POWER_FLOOR = 1e-12


def frame_count(samples: int) -> int:
    """Enough frames for every sample to lie between two centres."""
    return samples // HOP + 2


def hann(length: int) -> Samples:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def windowed(waveform: Samples, length: int) -> Samples:
    """Hann-weighted frames, `[frames, length]`."""
    padded = np.pad(waveform, (length // 2, length // 2 + HOP))
    return np.lib.stride_tricks.sliding_window_view(padded, length)[::HOP] * hann(length)


def frame_power(waveform: Samples, length: int = 4 * HOP) -> Samples:
    return np.mean(windowed(waveform, length) ** 2, axis=1) + POWER_FLOOR


def per_sample(track: NDArray[np.floating], samples: int) -> Samples:
    """Interpolate one value a frame to one value a sample."""
    ramp = np.arange(HOP, dtype=np.float32) / HOP
    values = track.astype(np.float32)[:, None]
    return (values[:-1] + np.diff(values, axis=0) * ramp).ravel()[:samples]


def filter_frames(waveform: Samples, responses: Spectra) -> Samples:
    """Apply a causal filter that changes with every frame, by overlap-add."""
    pieces = scipy.fft.irfft(scipy.fft.rfft(windowed(waveform, 2 * HOP), FFT_SIZE) * responses)
    return sum_frames(pieces, HOP)[HOP : HOP + len(waveform)]


def sum_frames(frames: Samples, hop: int) -> Samples:
    """Overlap-add `[frames, length]`, where `hop` divides the length."""
    blocks = frames.reshape(len(frames), -1, hop)
    output = np.zeros((len(frames) + blocks.shape[1], hop), np.float32)
    for offset in range(blocks.shape[1]):
        output[offset : offset + len(frames)] += blocks[:, offset]
    return output.ravel()


def minimum_phase(log_magnitude: Samples) -> Spectra:
    """The causal filters with these magnitudes and the least delay."""
    cepstra = scipy.fft.irfft(log_magnitude)
    cepstra[:, 1 : BINS - 1] *= 2
    cepstra[:, BINS:] = 0
    return np.exp(log_magnitude) * phasor(scipy.fft.rfft(cepstra).imag)


def phasor(phase: Samples) -> Spectra:
    # Several times as fast as the complex exponential, which numpy does not vectorise.
    return (np.cos(phase) + 1j * np.sin(phase)).astype(np.complex64, copy=False)
