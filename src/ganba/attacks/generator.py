"""GANBA's generator."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from ganba.storage import load_tensors, save_tensors

CHANNELS = (16, 32, 48, 48, 3)
TYPICAL_LOG_POWER, LOG_POWER_SPREAD = -7.0, 4.0


class Generator(nn.Module):
    """A [batch, frames, 256] spoof to its adversarial version. Fully convolutional, so it trains on crops."""

    def __init__(self, channels: Sequence[int] = CHANNELS) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for incoming, outgoing in pairwise([1, *channels]):
            convolution = nn.Conv2d(incoming, outgoing, 3, padding=1)
            # The default initialisation shrinks the signal at each layer, and there is no normalisation to restore it.
            nn.init.kaiming_normal_(convolution.weight, a=0.2)
            layers += [convolution, nn.LeakyReLU(0.2, inplace=True)]
        self.network = nn.Sequential(*layers, nn.Conv2d(channels[-1], 1, 1))
        self.to(memory_format=torch.channels_last)

    def forward(self, spectrogram: Tensor) -> Tensor:
        image = (spectrogram - TYPICAL_LOG_POWER) / LOG_POWER_SPREAD
        return spectrogram + self.network(image[..., None].permute(0, 3, 1, 2))[:, 0]

    def save(self, path: Path) -> None:
        save_tensors(path, self.state_dict(), {})

    @classmethod
    def load(cls, path: Path) -> "Generator":
        """The saved generator, frozen."""
        generator = cls()
        generator.load_state_dict(load_tensors(path)[0])
        return generator.eval().requires_grad_(False)
