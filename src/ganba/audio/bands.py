"""Wide-band audio and the telephone's, which holds nothing above 4 kHz whatever rate its file states."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganba import SAMPLE_RATE

WIDE, TELEPHONE = "wide", "telephone"
TELEPHONE_RATE = 8_000
# 36 dB.
CLIFF = 4_000.0
_FRAME = 512


def has_cliff(spectrum: Any) -> Any:
    """For [..., bins] mean power from a 512-point FFT, in NumPy or torch: whether it stops dead at 4 kHz.

    A poor loudspeaker rolls off instead, so any further fall counts against the first.
    """
    below, above, top = (
        spectrum[..., low * _FRAME // SAMPLE_RATE : high * _FRAME // SAMPLE_RATE].mean(-1)
        for low, high in ((2600, 3400), (4700, 5500), (6500, 7500))
    )
    return (below / above > CLIFF) & (below / above * (top / above) > CLIFF)


def is_telephone(samples: NDArray[Any]) -> bool:
    frames = np.pad(samples, (0, -len(samples) % _FRAME)).reshape(-1, _FRAME) * np.hanning(_FRAME)
    return bool(has_cliff(np.square(np.abs(np.fft.rfft(frames))).mean(0) + 1e-20))


def narrowed(waveform: NDArray[Any]) -> NDArray[np.float32]:
    """As after a round trip through 8 kHz."""
    return np.fft.irfft(np.fft.rfft(waveform)[: len(waveform) // 4], len(waveform)).astype(np.float32)
