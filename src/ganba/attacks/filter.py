"""One linear filter for every clip, in the manner of Malafide (Panariello et al., 2023)."""

import torch
from torch import nn
from torchaudio.functional import fftconvolve

from ganba.features.clips import Audio

TAPS = 257


class UniversalFilter(nn.Module):
    """Its centre tap stays 1."""

    def __init__(self) -> None:
        super().__init__()
        self.taps = nn.Parameter(torch.zeros(TAPS - 1))

    def forward(self, audio: Audio) -> Audio:
        before, after = self.taps.chunk(2)
        return audio.replaced(fftconvolve(audio.waveform, torch.cat([before, before.new_ones(1), after])[None], "same"))
