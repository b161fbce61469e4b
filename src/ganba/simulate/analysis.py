"""What the vocoders need to know about a clip. Each part is computed once, when first asked for."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.simulate.frames import BIN_HZ, BINS, FFT_SIZE, HOP, POWER_FLOOR, Samples, frame_power, per_sample, windowed
from ganba.simulate.yin import yin

LOWEST_PITCH_HZ = 60
HIGHEST_PITCH_HZ = 450
MEL_CEPSTRA = 40
FREQUENCY_WARP = 0.42  # The all-pass constant that follows the mel scale at 16 kHz.


@dataclass(frozen=True)
class Pitch:
    hertz: Samples  # [frames], interpolated through unvoiced stretches
    voiced: NDArray[np.bool_]


@dataclass(frozen=True)
class Analysis:
    waveform: Samples

    @cached_property
    def power(self) -> Samples:
        """The power spectrum, `[frames, bins]`."""
        return np.abs(scipy.fft.rfft(windowed(self.waveform, 400), FFT_SIZE)) ** 2 + POWER_FLOOR

    @cached_property
    def pitch(self) -> Pitch:
        return track_pitch(self.waveform)

    @cached_property
    def envelope(self) -> Samples:
        """Log magnitude with the harmonics averaged out, `[frames, bins]`."""
        widths = np.where(self.pitch.voiced, self.pitch.hertz, 150) / BIN_HZ
        odd_widths = 2 * (widths // 2).astype(int) + 1
        smooth = np.empty_like(self.power)
        for width in np.unique(odd_widths):
            rows = odd_widths == width
            smooth[rows] = scipy.ndimage.uniform_filter1d(self.power[rows], width, axis=1, mode="mirror")
        return 0.5 * np.log(np.maximum(smooth, POWER_FLOOR))

    @cached_property
    def mel_cepstra(self) -> Samples:
        """`[frames, MEL_CEPSTRA]`. Multiplying by `mel_cosines()` gives an envelope again."""
        return self.envelope @ _mel_projection()


def track_pitch(waveform: Samples) -> Pitch:
    """YIN on the band below 2 kHz. A frame is voiced if it resembles the signal one period later."""
    step = 4
    low = scipy.signal.resample_poly(np.pad(waveform, (0, HOP)), 1, step).astype(np.float32)
    low = scipy.signal.lfilter([1, -1], [1, -0.92], low).astype(np.float32)  # Rumble is not pitch.
    power = frame_power(waveform)
    limits = (LOWEST_PITCH_HZ, HIGHEST_PITCH_HZ)
    hertz = yin(low, SAMPLE_RATE // step, limits, length=192, hop=HOP // step, threshold=0.25)[: len(power)]
    hertz = scipy.ndimage.median_filter(hertz, 5, mode="nearest")

    times = np.arange(len(low))
    half_period = per_sample(SAMPLE_RATE / step / hertz / 2, len(waveform))[::step]
    earlier, later = (np.interp(times[: len(half_period)] + sign * half_period, times, low) for sign in (-1, 1))
    shared, total = (
        scipy.ndimage.uniform_filter1d(np.pad(product, (0, 2 * HOP)), 100)[:: HOP // step][: len(power)]
        for product in (2 * earlier * later, earlier**2 + later**2)
    )
    voiced = (shared > 0.5 * total) & (power > 1e-4 * power.max())
    voiced = scipy.ndimage.median_filter(voiced.astype(np.uint8), 5).astype(bool)
    if not voiced.any():
        return Pitch(np.full(len(power), 150, np.float32), voiced)
    known = np.flatnonzero(voiced)
    return Pitch(np.interp(np.arange(len(power)), known, hertz[known]).astype(np.float32), voiced)


@cache
def mel_cosines() -> Samples:
    """Cosines along a mel-like frequency axis, `[MEL_CEPSTRA, bins]`."""
    linear = np.linspace(0, np.pi, BINS)
    warped = linear + 2 * np.arctan2(FREQUENCY_WARP * np.sin(linear), 1 - FREQUENCY_WARP * np.cos(linear))
    return np.cos(np.arange(MEL_CEPSTRA)[:, None] * warped).astype(np.float32)


@cache
def _mel_projection() -> Samples:
    return np.linalg.pinv(mel_cosines().astype(np.float64)).astype(np.float32)
