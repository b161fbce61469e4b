"""The light CNN: convolutions with max-feature-map activations."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.features.frames import BINS

EMBEDDING = 64


class MaxFeatureMap(nn.Module):
    """The larger of the two halves of the channels."""

    def forward(self, maps: Tensor) -> Tensor:
        first, second = maps.chunk(2, dim=1)
        # The same maximum, with a cheaper backward pass than torch.maximum has.
        return second + torch.relu(first - second) if maps.requires_grad else torch.maximum(first, second)


class Stem(nn.Conv2d):
    """A 5×5 convolution, max-feature-map and 2×2 pooling, computed exactly but at half the resolution.

    The four pixels that pooling compares come from one 3×3 convolution over the input's four pixel phases. Pooling and
    max-feature-map are then one maximum over eight channels.
    """

    def __init__(self, width: int) -> None:
        super().__init__(1, 2 * width, 5, padding=2)

    def forward(self, image: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            # ONNX Runtime keeps channels in blocks, and would reorder the largest maps twice for the form below.
            return torch.maximum(*functional.max_pool2d(super().forward(image), 2).chunk(2, dim=1))
        assert self.bias is not None
        shifted = [functional.pad(self.weight, (x, 1 - x, y, 1 - y)) for y in (0, 1) for x in (0, 1)]
        phases = functional.pixel_unshuffle(image, 2).contiguous(memory_format=torch.channels_last)
        maps = functional.conv2d(phases, functional.pixel_unshuffle(torch.cat(shifted), 2), self.bias.repeat(4), 1, 1)
        batch, _, height, width = maps.shape
        side_by_side = maps.permute(0, 2, 3, 1).reshape(batch, height, 8 * width, -1).permute(0, 3, 1, 2)
        return functional.max_pool2d(side_by_side, (1, 8))


class Lcnn(nn.Module):
    """[batch, 1, frames, 256] to logits. `widths` are after max-feature-map: the stem's, then a pair per stage."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        layers: list[nn.Module] = [Stem(widths[0])]
        for incoming, middle, outgoing in zip(widths[:-1:2], widths[1::2], widths[2::2], strict=True):
            layers += [nn.Conv2d(incoming, 2 * middle, 1), MaxFeatureMap(), nn.BatchNorm2d(middle)]
            # Pooling commutes with max-feature-map. Pooling first leaves it a quarter of the work.
            layers += [nn.Conv2d(middle, 2 * outgoing, 3, padding=1), nn.MaxPool2d(2), MaxFeatureMap()]
            layers += [nn.BatchNorm2d(outgoing)]
        self.body = nn.Sequential(*layers)
        bands = BINS >> (len(widths) + 1) // 2
        self.head = nn.Sequential(
            nn.Linear(widths[-1] * bands, 2 * EMBEDDING), MaxFeatureMap(), nn.Dropout(0.3), nn.Linear(EMBEDDING, 2)
        )

    def forward(self, image: Tensor) -> Tensor:
        return self.head(self.body(image).mean(2).flatten(1))
