"""Rooms and noise for the speaker network's training copies."""

import numpy as np
import torch
from torch import Tensor
from torchaudio import functional

from ganba import SAMPLE_RATE


def reverberate(waveform: Tensor, rng: np.random.Generator) -> Tensor:
    """Convolve [samples] with a direct path, a few early reflections and a tail of decaying noise."""
    t60_seconds = rng.uniform(0.08, 0.9)
    seconds = np.arange(int(t60_seconds * SAMPLE_RATE)) / SAMPLE_RATE
    tail = rng.standard_normal(len(seconds)) * 10 ** (-3 * seconds / t60_seconds)
    tail[rng.integers(20, 400, size=6)] += rng.uniform(2, 10, size=6)
    response = tail / np.linalg.norm(tail) * 10 ** (rng.uniform(-8, 10) / 20)
    response[0] = 1
    response /= np.linalg.norm(response)
    return functional.fftconvolve(waveform, torch.from_numpy(response).to(waveform))[: len(waveform)]


def add_noise(waveform: Tensor, rng: np.random.Generator) -> Tensor:
    """Add noise of a random colour to [samples], 15 to 45 dB below it."""
    white = torch.from_numpy(rng.standard_normal(len(waveform) + 256)).to(waveform)
    colour = torch.from_numpy(rng.uniform(0, 0.98) ** np.arange(257)).to(waveform)
    noise = functional.fftconvolve(white, colour, mode="valid")
    return functional.add_noise(waveform, noise, waveform.new_tensor(rng.uniform(15, 45)))
