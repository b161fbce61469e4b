"""One linear filter for every clip, in the manner of Malafide (Panariello et al., 2023)."""

import torch
from torch import nn
from torch.nn import functional

from ganba.features.clips import Audio

KNOTS = 129
# Room for the filter's ringing, which would otherwise wrap round to the clip's start.
TAIL_SAMPLES = 512


class UniversalFilter(nn.Module):
    """Any phase response, and a gain that stays within `epsilon` of natural log power at every frequency."""

    def __init__(self, epsilon: float) -> None:
        super().__init__()
        self.epsilon = epsilon
        self.knots = nn.Parameter(torch.zeros(1, 2, KNOTS))

    def forward(self, audio: Audio) -> Audio:
        samples = audio.waveform.shape[1]
        size = 1 << (samples + TAIL_SAMPLES).bit_length()
        knots = torch.stack([self.epsilon * self.knots[:, 0].tanh(), self.knots[:, 1]], dim=1)
        gains, phases = functional.interpolate(knots, size // 2 + 1, mode="linear", align_corners=True)[0]
        response = torch.polar((gains / 2).exp(), phases)
        filtered = torch.fft.irfft(torch.fft.rfft(audio.waveform, size) * response, size)
        return audio.replaced(filtered[:, :samples] * audio.mask())
