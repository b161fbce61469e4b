"""Mel-frequency cepstral coefficients for the classical countermeasures. The ASV has its own, in `asv_mfcc`."""

from torch import Tensor
from torchaudio.functional import melscale_fbanks, preemphasis

from ganba import SAMPLE_RATE
from ganba.features.cepstra import FFT_BINS, check_waveform, filter_bank_cepstra
from ganba.features.deltas import with_deltas

WINDOW_SIZE = 400
FILTERS = 26
COEFFICIENTS = 13


def mfcc(waveform: Tensor) -> Tensor:
    """16 kHz `[samples]` to `[frames, 39]`: 13 cepstra, C0 included, and both deltas over ±2 frames."""
    check_waveform(waveform)
    filters = melscale_fbanks(FFT_BINS, 0.0, SAMPLE_RATE / 2, FILTERS, SAMPLE_RATE)
    return with_deltas(filter_bank_cepstra(preemphasis(waveform, 0.97), WINDOW_SIZE, filters, COEFFICIENTS), reach=2)
