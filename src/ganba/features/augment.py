"""Rooms, microphones, noise and rounding for training."""

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torchaudio import functional

from ganba import SAMPLE_RATE

ROOM_SHARE, MICROPHONE_SHARE, NOISE_SHARE, HUM_SHARE, CLIPPED_SHARE = 0.1, 0.5, 0.4, 0.15, 0.05
NARROW_SHARE = 0.4
MAINS_HZ = (50, 60)


def reverberate(waveform: Tensor, rng: np.random.Generator) -> Tensor:
    """Convolve [samples] with a direct path, a few early reflections and a tail of decaying noise."""
    t60_seconds = rng.uniform(0.08, 0.9)
    seconds = np.arange(int(t60_seconds * SAMPLE_RATE)) / SAMPLE_RATE
    tail = rng.standard_normal(len(seconds)) * 10 ** (-3 * seconds / t60_seconds)
    tail[rng.integers(20, 400, size=6)] += rng.uniform(2, 10, size=6)
    response = tail / np.linalg.norm(tail) * 10 ** (rng.uniform(-8, 10) / 20)
    response[0] = 1
    response /= np.linalg.norm(response)
    # Padding to a round length spares the FFT a new plan for every clip.
    padding = -(len(waveform) + len(response) - 1) % 16384
    return functional.fftconvolve(waveform, torch.from_numpy(np.pad(response, (0, padding))).to(waveform))[
        : len(waveform)
    ]


def to_eight_bits(waveforms: Tensor) -> Tensor:
    """By dropping the low bits, as most converters do."""
    return (waveforms * 128).floor() / 128


def add_noise(waveforms: Tensor, rng: np.random.Generator, decibels: tuple[float, float]) -> Tensor:
    """Add noise of a random colour to each of [..., samples], at a ratio drawn from `decibels`."""
    *batch, samples = waveforms.shape
    white = waveforms.new_tensor(rng.standard_normal((*batch, 2 * next_fast_len(samples // 2 + 1, True)), np.float32))
    spectrum = torch.fft.rfft(white)
    # The response of a one-pole low-pass filter.
    poles = waveforms.new_tensor(rng.uniform(-0.4, 0.98, (*batch, 1)).clip(0))
    cosines = torch.linspace(0, np.pi, spectrum.shape[-1], device=waveforms.device).cos()
    noise = torch.fft.irfft(spectrum * (1 + poles**2 - 2 * poles * cosines).rsqrt())[..., :samples]
    return functional.add_noise(waveforms, noise, waveforms.new_tensor(rng.uniform(*decibels, batch)))


def microphone_responses(hertz: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """[count, frequencies] of smooth random gains, which fall away at the bottom, and at times at the top."""
    knots = np.interp(np.log(hertz + 1), np.log([100, 8000]), [0, 7])
    decibels = rng.normal(0, 3, (count, 8)) @ (1 - np.abs(knots - np.arange(8)[:, None])).clip(0)
    low, high, steepness = (rng.uniform(*limits, (count, 1)) for limits in ((20, 250), (5500, 7800), (12, 100)))
    is_narrow = rng.random((count, 1)) < NARROW_SHARE
    return 10 ** (decibels / 20) / np.sqrt(
        (1 + (low / (hertz + 1)) ** 4) * (1 + is_narrow * (hertz / high) ** steepness)
    )


def through_microphone(waveform: Tensor, rng: np.random.Generator) -> Tensor:
    size = next_fast_len(len(waveform), real=True)
    (response,) = microphone_responses(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 1, rng)
    return torch.fft.irfft(torch.fft.rfft(waveform, size) * waveform.new_tensor(response), size)[: len(waveform)]


def add_hum(waveform: Tensor, rng: np.random.Generator) -> Tensor:
    """The mains, with its first few harmonics."""
    turns = torch.arange(len(waveform), device=waveform.device) * float(rng.choice(MAINS_HZ)) / SAMPLE_RATE
    amplitudes = rng.random(5) * rng.random() ** np.arange(5)
    hum = sum(size * (2 * np.pi * (order * turns + rng.random())).sin() for order, size in enumerate(amplitudes, 1))
    return functional.add_noise(waveform, hum, waveform.new_tensor(rng.uniform(12, 35)))


def as_recorded_elsewhere(waveform: Tensor, rng: np.random.Generator, with_rooms: bool = True) -> Tensor:
    """[samples], at times with another room or microphone, hum, clipping or noise. A room is a sign of replay."""
    if with_rooms and rng.random() < ROOM_SHARE:
        waveform = reverberate(waveform, rng)
    if rng.random() < MICROPHONE_SHARE:
        waveform = through_microphone(waveform, rng)
    if rng.random() < HUM_SHARE:
        waveform = add_hum(waveform, rng)
    if rng.random() < CLIPPED_SHARE:
        ceiling = waveform.abs().max() * rng.uniform(0.3, 0.9)
        waveform = waveform.clamp(-ceiling, ceiling)
    return add_noise(waveform, rng, (15, 40)) if rng.random() < NOISE_SHARE else waveform
