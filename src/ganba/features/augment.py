"""Speeds, rooms, noise and rounding for training."""

import numpy as np
import torch
from torch import Tensor
from torchaudio import functional

from ganba import SAMPLE_RATE

# In tenths. Speech played at another speed has another pitch and vocal tract, and so counts as another speaker.
SPEEDS = (10, 9, 11)
ROOM_SHARE, MICROPHONE_SHARE, NOISE_SHARE = 0.1, 0.5, 0.3
NARROW_SHARE = 0.4


def speed_of(copy: np.ndarray) -> np.ndarray:
    return np.take(SPEEDS, copy, mode="wrap")


def augmented_copy(waveform: Tensor, copy: int, rng: np.random.Generator) -> Tensor:
    """[samples] at the speed of this copy, with noise, and most often in a room."""
    waveform = functional.resample(waveform, int(speed_of(np.array(copy))), SPEEDS[0])
    return add_noise(reverberate(waveform, rng) if rng.random() < 0.8 else waveform, rng, (15, 55))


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
    seeded = torch.Generator(waveforms.device).manual_seed(int(rng.integers(2**63)))
    white = torch.randn(*batch, 1 << samples.bit_length(), generator=seeded, device=waveforms.device)
    spectrum = torch.fft.rfft(white)
    # The response of a one-pole low-pass filter.
    poles = waveforms.new_tensor(rng.uniform(0, 0.98, (*batch, 1)))
    cosines = torch.linspace(0, np.pi, spectrum.shape[-1], device=waveforms.device).cos()
    noise = torch.fft.irfft(spectrum * (1 + poles**2 - 2 * poles * cosines).rsqrt())[..., :samples]
    return functional.add_noise(waveforms, noise, waveforms.new_tensor(rng.uniform(*decibels, batch)))


def through_microphone(waveform: Tensor, rng: np.random.Generator) -> Tensor:
    """[samples] through a smooth random frequency response, which falls away at the bottom, and at times the top."""
    hertz = np.fft.rfftfreq(len(waveform), 1 / SAMPLE_RATE)
    decibels = np.interp(np.log(hertz + 1), np.linspace(np.log(100), np.log(8000), 8), rng.normal(0, 3, 8))
    response = 10 ** (decibels / 20) / np.sqrt(1 + (rng.uniform(20, 250) / (hertz + 1)) ** 4)
    if rng.random() < NARROW_SHARE:
        response /= np.sqrt(1 + (hertz / rng.uniform(5500, 7800)) ** rng.uniform(12, 100))
    return torch.fft.irfft(torch.fft.rfft(waveform) * waveform.new_tensor(response), len(waveform))


def as_recorded_elsewhere(waveform: Tensor, rng: np.random.Generator, with_rooms: bool = True) -> Tensor:
    """[samples], at times with another room, microphone or noise. A room is itself a sign of replay."""
    if with_rooms and rng.random() < ROOM_SHARE:
        waveform = reverberate(waveform, rng)
    if rng.random() < MICROPHONE_SHARE:
        waveform = through_microphone(waveform, rng)
    return add_noise(waveform, rng, (15, 50)) if rng.random() < NOISE_SHARE else waveform
