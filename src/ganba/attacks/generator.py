"""GANBA's generator."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

from ganba.attacks.convolutions import Conv3x3
from ganba.features.clips import Audio, Reshaped
from ganba.storage import load_tensors, restore, save_tensors

CHANNELS = (16, 32, 48, 48, 3)
TYPICAL_LOG_POWER, LOG_POWER_SPREAD = -7.0, 4.0


class Generator(nn.Module):
    """A spoof to its adversarial version, with gains that stay within any `epsilon`.

    It is fully convolutional, so it trains on crops.
    """

    def __init__(self, channels: Sequence[int] = CHANNELS, epsilon: float | None = None) -> None:
        super().__init__()
        self.epsilon = epsilon
        layers: list[nn.Module] = []
        for incoming, outgoing in pairwise([1, *channels]):
            convolution = Conv3x3(incoming, outgoing)
            # The default initialisation shrinks the signal at each layer, and there is no normalisation to restore it.
            nn.init.kaiming_normal_(convolution.weight, a=0.2)
            layers += [convolution, nn.LeakyReLU(0.2, inplace=True)]
        self.network = nn.Sequential(*layers, nn.Conv2d(channels[-1], 1, 1))
        self.to(memory_format=torch.channels_last)

    def forward(self, audio: Audio) -> Reshaped:
        image = (audio.spectrogram.features - TYPICAL_LOG_POWER) / LOG_POWER_SPREAD
        gains = self.network(image[..., None].permute(0, 3, 1, 2))[:, 0].float()
        return Reshaped(audio, self.epsilon * (gains / self.epsilon).tanh() if self.epsilon else gains)

    def save(self, path: Path) -> None:
        save_tensors(path, self.state_dict(), {"epsilon": self.epsilon})

    @classmethod
    def load(cls, path: Path) -> "Generator":
        weights, described = load_tensors(path)
        return restore(cls(**described), weights, path)
