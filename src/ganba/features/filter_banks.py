"""The fixed matrices of the cepstral front ends, in float32."""

import numpy as np

from ganba import SAMPLE_RATE
from ganba.audio.pcm import FULL_SCALE
from ganba.features.frames import BINS, FFT_SAMPLES

BIN_HERTZ = np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE)
PRE_EMPHASIS = 0.97
KALDI_BANDS, KALDI_CEPSTRA, KALDI_LIFTER = 30, 24, 22


def to_mel(hertz: np.ndarray | float) -> np.ndarray:
    return np.log1p(np.divide(hertz, 700))


def triangles(positions: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """[positions, bands]: each band rises from one edge to the next, and falls to the third."""
    peaks = np.eye(len(edges))[1:-1]
    return np.stack([np.interp(positions, edges, peak) for peak in peaks], axis=1, dtype=np.float32)


def dct_matrix(bands: int, coefficients: int) -> np.ndarray:
    """[bands, coefficients]: the orthonormal DCT-II."""
    cosines = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(coefficients)))
    return (cosines / np.linalg.norm(cosines, axis=0)).astype(np.float32)


def kaldi_mel(bands: int = KALDI_BANDS, lowest_hz: float = 20.0) -> np.ndarray:
    """[256, bands], on the 16-bit scale. Pre-emphasis is a filter, so its power response folds into them."""
    banks = triangles(to_mel(BIN_HERTZ[:BINS]), np.linspace(to_mel(lowest_hz), to_mel(7600), bands + 2))
    emphasis = 1 + PRE_EMPHASIS**2 - 2 * PRE_EMPHASIS * np.cos(2 * np.pi * np.arange(BINS) / FFT_SAMPLES)
    return (banks * emphasis[:, None] * FULL_SCALE**2).astype(np.float32)


def kaldi_dct() -> np.ndarray:
    lifter = 1 + KALDI_LIFTER / 2 * np.sin(np.pi * np.arange(KALDI_CEPSTRA) / KALDI_LIFTER)
    return (dct_matrix(KALDI_BANDS, KALDI_CEPSTRA) * lifter).astype(np.float32)
