"""How the networks' spectrogram cuts a waveform into frames."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

WINDOW_SAMPLES = 400
HOP_SAMPLES = 160
FFT_SAMPLES = 512
BINS = 256
# About the power of 16-bit rounding noise in one bin.
POWER_FLOOR = 1e-8
HANN_WINDOW = np.hanning(WINDOW_SAMPLES + 1)[:-1]


def frame_count[Counts: (int, np.ndarray, Tensor)](samples: Counts) -> Counts:
    return 1 + (samples - WINDOW_SAMPLES) // HOP_SAMPLES


def sample_count(frames: int) -> int:
    return WINDOW_SAMPLES + (frames - 1) * HOP_SAMPLES
