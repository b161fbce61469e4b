"""Mel-frequency cepstral coefficients for the classical countermeasures. The ASV has its own, in `asv_mfcc`."""

import numpy as np

from ganba.features.cepstra import filter_bank_cepstra, front_end
from ganba.features.deltas import with_deltas
from ganba.features.filter_banks import BIN_HERTZ, PRE_EMPHASIS, to_mel, triangles

WINDOW_SIZE, BANDS, COEFFICIENTS = 400, 26, 13
FILTERS = triangles(BIN_HERTZ, 700 * np.expm1(np.linspace(0, to_mel(BIN_HERTZ[-1]), BANDS + 2)))


@front_end
def mfcc(waveform: np.ndarray) -> np.ndarray:
    """16 kHz `[samples]` to `[frames, 39]`: 13 cepstra, C0 included, and both deltas over ±2 frames."""
    emphasised = waveform - PRE_EMPHASIS * np.pad(waveform[:-1], (1, 0))
    return with_deltas(filter_bank_cepstra(emphasised, WINDOW_SIZE, FILTERS, COEFFICIENTS), reach=2)
