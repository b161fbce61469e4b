"""A CNN for adversarial training, in which every step costs several passes.

A narrow LCNN spends its time on large maps of a few channels, which vectorise badly. This one starts with a stride, and
is never narrower than 32.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.features.frames import BINS

WIDTHS = (32, 32, 32, 64)
EMBEDDING = 64
SCORE_SCALE = 4.0


def one_class_margin(offsets: Tensor, radius: Tensor) -> Tensor:
    """It falls with the distance of [batch, stretches, size] from a centre for bona fide speech.

    It has a ceiling, so an attacker must remove the signs of a spoof, and cannot outweigh them with genuine ones.
    """
    return SCORE_SCALE * (radius - offsets.square().mean((1, 2)).sqrt())


class WideCnn(nn.Module):
    """[batch, 1, frames, 256] to logits."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for incoming, outgoing in zip((4, *WIDTHS), WIDTHS, strict=False):
            layers += [nn.Conv2d(incoming, outgoing, 3, padding=1, bias=False), nn.MaxPool2d(2)]
            layers += [nn.BatchNorm2d(outgoing), nn.ReLU(inplace=True)]
        last = WIDTHS[-1]
        layers += [nn.Conv2d(last, last, 3, padding=1, bias=False), nn.BatchNorm2d(last), nn.ReLU(inplace=True)]
        self.body = nn.Sequential(*layers)
        self.offsets = nn.Linear(last * (BINS >> 1 + len(WIDTHS)), EMBEDDING)
        self.radius = nn.Parameter(torch.ones(()))

    def forward(self, image: Tensor) -> Tensor:
        # A 3×3 convolution over the four pixel phases is a 6×6 one with a stride of two.
        maps = self.body(functional.pixel_unshuffle(image, 2).contiguous(memory_format=torch.channels_last))
        # An attack compares scores from step to step, and needs more digits than bfloat16 has.
        with torch.autocast(image.device.type, enabled=False):
            offsets = self.offsets(maps.permute(0, 2, 3, 1).flatten(2).float())
            margin = one_class_margin(offsets, self.radius)
        return torch.stack([margin, torch.zeros_like(margin)], dim=1)
