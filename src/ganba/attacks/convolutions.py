"""The generator's 3×3 convolution, with a quicker way to its weight's gradient on a CPU in float32.

There oneDNN takes three times as long over that as over the convolution. The PADs' narrow or small maps gain nothing.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# Winograd's F(4, 3), at the points 0, ±1, ±2 and infinity: four output rows for six products, in place of twelve.
ROWS, PRODUCTS = 4, 6
SPREAD = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
TAPS_IN_24THS = ((6, 0, 0), (-4, -4, -4), (-4, 4, -4), (1, 2, 4), (1, -2, 4), (0, 0, 24))
GATHER = ((1, 1, 1, 1, 1, 0), (0, 1, -1, 2, -2, 0), (0, 1, 1, 4, 4, 0), (0, 1, -1, 8, -8, 1))
# About as many as stay in a CPU's cache.
GROUP_NUMBERS = 2**20


class Conv3x3(nn.Conv2d):
    def __init__(self, incoming: int, outgoing: int) -> None:
        super().__init__(incoming, outgoing, 3, padding=1)

    def forward(self, maps: Tensor) -> Tensor:
        if maps.is_cpu and not torch.is_autocast_enabled("cpu") and self.in_channels > 1:
            return _Convolution.apply(maps, self.weight, self.bias)
        return super().forward(maps)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(maps, weight)
        return functional.conv2d(maps, weight, bias, padding=1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (maps, weight), gradient = ctx.saved_tensors, gradient.contiguous(memory_format=torch.channels_last)
        of_maps = functional.conv2d(gradient, weight.transpose(0, 1).flip(2, 3), padding=1)
        return of_maps, *_learnt_gradients(maps.permute(2, 0, 3, 1), gradient.permute(2, 0, 3, 1))


def _learnt_gradients(maps: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    """The weight's and the bias's, from two of [height, batch, width, channels]."""
    (height, _, width, incoming), outgoing = maps.shape, gradient.shape[3]
    tiles, below = -(-height // ROWS), -height % ROWS
    spread, gather = (maps.new_tensor(matrix).expand(tiles, -1, -1) for matrix in (SPREAD, GATHER))
    sums, bias = maps.new_zeros(3, PRODUCTS, outgoing, incoming), maps.new_zeros(outgoing)
    group = max(1, GROUP_NUMBERS // (height * width * (incoming + outgoing)))
    for images, gradients in zip(maps.split(group, 1), gradient.split(group, 1), strict=True):
        windows = functional.pad(images, (0, 0, 1, 1, 0, 0, 1, 1 + below)).flatten(1).unfold(0, PRODUCTS, ROWS)
        blocks = functional.pad(gradients, (0, 0, 0, 2, 0, 0, 0, below)).reshape(tiles, ROWS, -1)
        inputs, outputs = _mixed(spread, windows.mT, incoming), _mixed(gather.mT, blocks, outgoing)[:, :-2]
        # With padded rows laid end to end, each column of the kernel is one shift.
        for column, total in enumerate(sums):
            total.baddbmm_(outputs.mT, inputs.narrow(1, column, outputs.shape[1]))
        # The second product takes each row once.
        bias += outputs[1].sum(0)
    return torch.einsum("pr,cpoi->oirc", maps.new_tensor(TAPS_IN_24THS) / 24, sums), bias


def _mixed(matrices: Tensor, rows: Tensor, channels: int) -> Tensor:
    """[tiles, rows, size] to [products, pixels, channels]."""
    result = rows.new_empty(PRODUCTS, len(rows), rows.shape[2])
    torch.bmm(matrices, rows, out=result.transpose(0, 1))
    return result.view(PRODUCTS, -1, channels)
