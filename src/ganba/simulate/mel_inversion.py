"""A mel spectrogram, and the way back from it to a waveform by Griffin-Lim."""

from functools import cache

import numpy as np
import scipy.fft

from ganba import SAMPLE_RATE
from ganba.simulate.frames import BIN_HZ, BINS, FFT_SIZE, HOP, Samples, Spectra, hann, phasor, sum_frames

MEL_BANDS = 80
MEL_HOP = 2 * HOP
ITERATIONS = 16
MOMENTUM = 0.99

_TINY = np.finfo(np.float32).tiny


def mel_spectrogram(waveform: Samples) -> Samples:
    """Magnitudes, `[frames, MEL_BANDS]`."""
    return np.abs(_stft(waveform)) @ _mel_bank().T


def invert_mel(mel: Samples, samples: int, rng: np.random.Generator) -> Samples:
    """The fast Griffin-Lim of Perraudin, Balazs and Søndergaard (2013), from random phases."""
    magnitude = np.maximum(mel @ _inverse_mel_bank().T, 0)
    overlap = sum_frames(np.tile(hann(FFT_SIZE) ** 2, (len(mel), 1)), MEL_HOP)

    def synthesise(phases: Spectra) -> Samples:
        summed = sum_frames(scipy.fft.irfft(magnitude * phases) * hann(FFT_SIZE), MEL_HOP)
        kept = slice(FFT_SIZE // 2, FFT_SIZE // 2 + samples)
        return summed[kept] / overlap[kept]

    waveform = synthesise(phasor(2 * np.pi * rng.random((BINS, len(mel))).T))
    previous = np.zeros(magnitude.shape, np.complex64)
    for _ in range(ITERATIONS):
        spectra = _stft(waveform)
        ahead: Spectra = spectra - MOMENTUM / (1 + MOMENTUM) * previous
        ahead /= np.abs(ahead) + _TINY
        waveform, previous = synthesise(ahead), spectra
    return waveform


def _stft(waveform: Samples) -> Spectra:
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(waveform, FFT_SIZE // 2), FFT_SIZE)[::MEL_HOP]
    return scipy.fft.rfft(frames * hann(FFT_SIZE))


@cache
def _mel_bank() -> Samples:
    """Triangles of equal area on Slaney's scale, which is linear up to mel 15 at 1 kHz. `[MEL_BANDS, bins]`."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / log_step, MEL_BANDS + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp(log_step * (mels - 15)))
    bands = np.lib.stride_tricks.sliding_window_view(edges, 3)
    triangles = [np.interp(np.arange(BINS) * BIN_HZ, band, [0, 2 / (band[2] - band[0]), 0]) for band in bands]
    return np.array(triangles, np.float32)


@cache
def _inverse_mel_bank() -> Samples:
    return np.linalg.pinv(_mel_bank())
