"""Other voices, rooms, microphones, noise and bands, made on a spectrogram. The ASV reads no more, and it is cheap."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ganba import SAMPLE_RATE
from ganba.features.augment import microphone_responses
from ganba.features.filter_banks import BIN_HERTZ
from ganba.features.frames import BINS, FFT_SAMPLES, HOP_SAMPLES, POWER_FLOOR

# With its frequencies scaled by these, a voice has another pitch and vocal tract, and so counts as another speaker.
WARPS = (1.0, 0.9, 1.1)
MICROPHONE_SHARE, NOISE_SHARE, NOISE_DECIBELS = 0.5, 0.6, (13.0, 35.0)
ROUGH_SHARE = 0.5
GRAIN_FRAMES = 4096


def varied(power: Tensor, warps: np.ndarray, rng: np.random.Generator, rooms: float, telephones: float) -> Tensor:
    """[batch, frames, 256] power to log power. `rooms` and `telephones` are the shares of clips that get one."""
    count, frames, hertz = len(power), power.shape[1], bin_hertz(power.device)

    def drawn(low: float, high: float, share: float = 1.0) -> Tensor:
        return power.new_tensor(rng.uniform(low, high, count) * (rng.random(count) < share))[:, None, None]

    def grain() -> Tensor:
        starts = torch.tensor(rng.integers(GRAIN_FRAMES, size=(count, 1)), device=power.device)
        return _grain(power.device)[(starts + torch.arange(frames, device=power.device)) % GRAIN_FRAMES]

    nearest = (np.arange(BINS) / warps[:, None]).round().clip(max=BINS - 1).astype(int)
    power = power.gather(2, torch.tensor(nearest, device=power.device)[:, None].expand_as(power))
    if len(echoing := np.flatnonzero(rng.random(count) < rooms)):
        power[echoing] = _reverberated(power[echoing], rng)
    gains = microphone_responses(BIN_HERTZ[:BINS], count, rng) ** 2
    power *= power.new_tensor(np.where(rng.random((count, 1)) < MICROPHONE_SHARE, gains, 1))[:, None]

    poles, is_call = drawn(0, 0.98, 0.6), drawn(1, 1, telephones)
    colour = 1 / (1 + poles**2 - 2 * poles * (hertz * (2 * math.pi / SAMPLE_RATE)).cos())
    steady = colour / colour.mean(2, keepdim=True) * 10 ** (-drawn(*NOISE_DECIBELS) / 10) * drawn(1, 1, NOISE_SHARE)
    # A codec's noise follows the speech.
    following = is_call * drawn(0, 0.15, ROUGH_SHARE)
    power += torch.addcmul(steady * power.mean((1, 2), keepdim=True), power, following).mul_(grain())
    band = is_call * telephone_loss(hertz, drawn(60, 330), drawn(3300, 3900))
    return power.clamp_(min=POWER_FLOOR).log_().add_(band)


def telephone_loss(hertz: Tensor, low: float | Tensor = 200.0, high: float | Tensor = 3600.0) -> Tensor:
    """What a telephone's band adds to the log power at each frequency."""
    return -((low / (hertz + 1)) ** 8).log1p() - ((hertz / high).clamp(max=1.4) ** 50).log1p()


def bin_hertz(device: torch.device) -> Tensor:
    return torch.arange(BINS, device=device) * (SAMPLE_RATE / FFT_SAMPLES)


def _reverberated(power: Tensor, rng: np.random.Generator) -> Tensor:
    """Each frame gains a decaying tail of the earlier ones, and each bin the ripple of a room's response."""
    count, frames, _ = power.shape
    t60_frames = power.new_tensor(rng.uniform(0.08, 0.9, (count, 1, 1))) * SAMPLE_RATE / HOP_SAMPLES
    tail = 10 ** (-6 * torch.arange(frames, device=power.device)[:, None] / t60_frames)
    tail = tail / tail.sum(1, keepdim=True) * power.new_tensor(10 ** rng.uniform(-1, 1, (count, 1, 1)))
    spectra = (torch.fft.rfft(values, 2 * frames, dim=1) for values in (power, tail))
    echo = torch.fft.irfft(torch.mul(*spectra), dim=1)[:, :frames].clamp(min=0)
    return power + echo * power.new_tensor(rng.gamma(3, 1 / 3, (count, 1, BINS)))


@cache
def _grain(device: torch.device) -> Tensor:
    """The power of white noise in each bin. Drawing it afresh would cost more than the network does."""
    return torch.tensor(np.random.default_rng(0).standard_exponential((GRAIN_FRAMES, BINS), np.float32), device=device)
