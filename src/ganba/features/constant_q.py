"""The constant-Q transform behind CQCC: Hann bands cut from one FFT of the whole clip, all at one frame rate."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from scipy.fft import next_fast_len, rfft
from torch import Tensor

from ganba import SAMPLE_RATE
from ganba.features.cepstra import POWER_FLOOR

LOWEST_HZ = 15.625
BANDS_PER_OCTAVE = 96
# As many as fit wholly below the Nyquist frequency.
BANDS = 863
Q = 2 ** (1 / BANDS_PER_OCTAVE) - 2 ** (-1 / BANDS_PER_OCTAVE)
GAMMA_HZ = 228.7 * Q
NARROWEST_BINS = 4
# This many samples give 15 frames, so multiples of it by a smooth number make both FFT sizes smooth.
LENGTH_STEP = 2048
# Bands are transformed this many at a time, which stays in a core's cache and bounds the memory of long clips.
GROUP_BANDS = 108
LONGEST_CACHED = 30 * SAMPLE_RATE


@dataclass(frozen=True)
class _BandGroup:
    first_bins: Tensor  # [bands]
    windows: Tensor  # [bands, bins], complex like the spectrum, with zeros after each band's end


def centres_hz() -> np.ndarray:
    return LOWEST_HZ * 2 ** (np.arange(BANDS) / BANDS_PER_OCTAVE)


def frame_count(samples: int) -> int:
    """The width of the widest band in FFT bins: about 117 a second."""
    return int(_widths(samples)[-1])


def fast_length(samples: int) -> int:
    """The next length whose transforms are quick."""
    return LENGTH_STEP * next_fast_len(-(-samples // LENGTH_STEP), real=True)


def log_power_groups(waveform: np.ndarray, length: int) -> Iterator[Tensor]:
    """Log power `[bands, frames]` of the clip padded with zeros to `length`, `GROUP_BANDS` at a time from the lowest.

    A sine of amplitude 1 at a band's centre has power 1.
    """
    # SciPy keeps its FFT plans. torch makes one on every call, which costs twice the transform itself.
    spectrum = torch.from_numpy(rfft(waveform, n=length))
    frames = frame_count(length)
    plan = _cached_plan if length <= LONGEST_CACHED else _plan
    for group in plan(length, spectrum.dtype):
        # Each band is moved down to start at bin 0, which changes only its phase.
        bands = spectrum.unfold(0, group.windows.shape[1], 1).index_select(0, group.first_bins) * group.windows
        signals = torch.fft.ifft(bands, n=frames, norm="forward")
        squares = torch.view_as_real(signals).square_()
        yield (squares[..., 0] + squares[..., 1]).add_(POWER_FLOOR).log_()


def _widths(length: int) -> np.ndarray:
    return np.maximum(np.round((Q * centres_hz() + GAMMA_HZ) * length / SAMPLE_RATE), NARROWEST_BINS)


def _plan(length: int, dtype: torch.dtype) -> list[_BandGroup]:
    all_widths = _widths(length)
    all_centres = np.floor(centres_hz() * length / SAMPLE_RATE)
    groups = []
    for start in range(0, BANDS, GROUP_BANDS):
        widths, centres = all_widths[start : start + GROUP_BANDS, None], all_centres[start : start + GROUP_BANDS]
        reach = (widths - 1) // 2
        offsets = np.arange(2 * reach.max() + 1) - reach
        windows = np.where(offsets <= reach, np.cos(np.pi * offsets / widths) ** 2, 0.0) * 2 / length
        first_bins = torch.from_numpy(centres - reach[:, 0]).to(torch.int64)
        groups.append(_BandGroup(first_bins, torch.from_numpy(windows).to(dtype)))
    return groups


_cached_plan = lru_cache(maxsize=64)(_plan)
