"""Linear-frequency cepstral coefficients, with the settings of the ASVspoof 2019 baseline."""

import math

import numpy as np

from ganba.features.cepstra import filter_bank_cepstra, front_end
from ganba.features.deltas import with_deltas
from ganba.features.filter_banks import BIN_HERTZ, triangles

WINDOW_SIZE, BANDS = 320, 20
FILTERS = triangles(BIN_HERTZ, np.linspace(0, BIN_HERTZ[-1], BANDS + 2))


@front_end
def lfcc(waveform: np.ndarray) -> np.ndarray:
    """16 kHz `[samples]` to `[frames, 60]`: 20 cepstra of base-10 log energies, and both deltas over ±1 frame."""
    return with_deltas(filter_bank_cepstra(waveform, WINDOW_SIZE, FILTERS, BANDS) / math.log(10), reach=1)
