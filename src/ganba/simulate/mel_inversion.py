"""A mel spectrogram, and the way back from it to a waveform by Griffin-Lim."""

from functools import cache

import numpy as np
import scipy.fft

from ganba import SAMPLE_RATE
from ganba.simulate.frames import Samples, Spectra, phasor
from ganba.simulate.stft import istft, stft

_TINY = np.finfo(np.float32).tiny


def through_mel(magnitudes: Samples, bands: int) -> Samples:
    """What a least-squares inverse recovers of `[frames, bins]` from that many mel bands."""
    bank, inverse = _mel_banks(magnitudes.shape[1], bands)
    return np.maximum(magnitudes @ bank.T @ inverse.T, 0)


def estimate_phases(
    magnitudes: Samples, samples: int, iterations: int, momentum: float, rng: np.random.Generator
) -> Samples:
    """The fast Griffin-Lim of Perraudin, Balazs and Søndergaard (2013), from random phases."""
    size = 2 * (magnitudes.shape[1] - 1)
    phases = phasor((2 * np.pi * rng.random(magnitudes.shape[::-1]).T).astype(np.float32))
    waveform, previous = istft(magnitudes * phases, samples), np.zeros(magnitudes.shape, np.complex64)
    for _ in range(iterations):
        spectra = stft(waveform, size)
        ahead: Spectra = spectra - momentum / (1 + momentum) * previous
        ahead /= np.abs(ahead) + _TINY
        waveform, previous = istft(magnitudes * ahead, samples), spectra
    return waveform


@cache
def _mel_banks(bins: int, bands: int) -> tuple[Samples, Samples]:
    """Triangles of equal area on Slaney's scale, which is linear up to mel 15 at 1 kHz, and their inverse."""
    log_step, hertz = np.log(6.4) / 27, scipy.fft.rfftfreq(2 * (bins - 1), 1 / SAMPLE_RATE)
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / log_step, bands + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp(log_step * (mels - 15)))
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    bank = np.array([np.interp(hertz, band, [0, 2 / (band[2] - band[0]), 0]) for band in corners], np.float32)
    return bank, np.linalg.pinv(bank)
