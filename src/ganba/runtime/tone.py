"""A recording's tone in three numbers. A hardened PAD's score hardly moves with the microphone, but these do."""

import numpy as np
from numpy.typing import NDArray

from ganba import SAMPLE_RATE

BANDS_HZ = {"bass_db": (30, 200), "presence_db": (2500, 5000), "treble_db": (6500, 7500)}
MIDDLE_HZ = (300, 1500)
MOST_FRAMES = 48
_FRAME = 512
_WINDOW = np.hanning(_FRAME).astype(np.float32)


def measure_tone(waveform: NDArray[np.float32]) -> dict[str, int]:
    """The mean power in each band, against that of the middle of the spectrum, in whole decibels."""
    frames = waveform[: len(waveform) // _FRAME * _FRAME].reshape(-1, _FRAME)
    spread = frames[:: -(-len(frames) // MOST_FRAMES)]
    power = np.square(np.abs(np.fft.rfft(spread * _WINDOW))).mean(0)

    def level(band: tuple[int, int]) -> float:
        low, high = (round(hertz * _FRAME / SAMPLE_RATE) for hertz in band)
        return 10 * np.log10(float(power[low:high].mean()) + 1e-12)

    return {name: round(level(band) - level(MIDDLE_HZ)) for name, band in BANDS_HZ.items()}
