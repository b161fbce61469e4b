"""Linear-frequency cepstral coefficients, with the settings of the ASVspoof 2019 baseline."""

import math

from torch import Tensor
from torchaudio.functional import linear_fbanks

from ganba import SAMPLE_RATE
from ganba.features.cepstra import FFT_BINS, check_waveform, filter_bank_cepstra
from ganba.features.deltas import with_deltas

WINDOW_SIZE = 320
FILTERS = 20


def lfcc(waveform: Tensor) -> Tensor:
    """16 kHz `[samples]` to `[frames, 60]`: 20 cepstra of base-10 log energies, and both deltas over ±1 frame."""
    check_waveform(waveform)
    filters = linear_fbanks(FFT_BINS, 0.0, SAMPLE_RATE / 2, FILTERS, SAMPLE_RATE)
    return with_deltas(filter_bank_cepstra(waveform, WINDOW_SIZE, filters, FILTERS) / math.log(10), reach=1)
