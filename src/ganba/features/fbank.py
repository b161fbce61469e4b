"""Kaldi's log mel filter banks with their mean removed, as WeSpeaker's models take them."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba import SAMPLE_RATE
from ganba.audio.pcm import FULL_SCALE
from ganba.features.filter_banks import BIN_HERTZ, PRE_EMPHASIS, to_mel, triangles
from ganba.features.frames import BINS, FFT_SAMPLES, HOP_SAMPLES, WINDOW_SAMPLES

ENERGY_FLOOR = torch.finfo(torch.float32).eps


class KaldiFbank(nn.Module):
    """[batch, samples] to [batch, frames, bands], with a Hamming window and no dither."""

    kernels: Tensor
    mel: Tensor

    def __init__(self, bands: int) -> None:
        super().__init__()
        # All that Kaldi does to a frame before squaring is linear, so doing it to the identity gives one kernel.
        frames = (torch.eye(WINDOW_SAMPLES, dtype=torch.float64) - 1 / WINDOW_SAMPLES) * FULL_SCALE
        frames = frames - PRE_EMPHASIS * torch.cat([frames[:, :1], frames[:, :-1]], dim=1)
        window = torch.hamming_window(WINDOW_SAMPLES, periodic=False, dtype=torch.float64)
        spectra = torch.fft.rfft(frames * window, FFT_SAMPLES)[:, :BINS].T
        self.register_buffer("kernels", torch.cat([spectra.real, spectra.imag])[:, None].float(), persistent=False)
        banks = triangles(to_mel(BIN_HERTZ[:BINS]), np.linspace(to_mel(20), to_mel(SAMPLE_RATE / 2), bands + 2))
        self.register_buffer("mel", torch.from_numpy(banks).repeat(2, 1), persistent=False)

    def forward(self, waveform: Tensor) -> Tensor:
        parts = functional.conv1d(waveform[:, None], self.kernels, stride=HOP_SAMPLES).transpose(1, 2)
        energies = ((parts * parts) @ self.mel).clamp(min=ENERGY_FLOOR).log()
        return energies - energies.mean(1, keepdim=True)
