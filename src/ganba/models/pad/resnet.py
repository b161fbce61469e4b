"""ResNet34 and SENet50 at the sizes of ASSERT (Lai et al., 2019)."""

from torch import Tensor, nn

WIDTHS = (16, 32, 64, 128)
BLOCKS = (3, 4, 6, 3)
EXPANSION = 2
SQUEEZE = 16


def _convolution(incoming: int, outgoing: int, kernel: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(incoming, outgoing, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outgoing)]


def _channel_means(maps: Tensor) -> Tensor:
    # The gradient of `mean` is a whole new map in the default layout, which earlier layers would have to convert.
    return maps.sum((2, 3)) / (maps.shape[2] * maps.shape[3])


class SqueezeExcitation(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Linear(width, width // SQUEEZE, bias=False),
            nn.ReLU(),
            nn.Linear(width // SQUEEZE, width, bias=False),
            nn.Sigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return maps * self.gate(_channel_means(maps))[..., None, None]


class ResidualBlock(nn.Module):
    """Two 3×3 convolutions, or a bottleneck with squeeze-excitation."""

    def __init__(self, incoming: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.outgoing = width * EXPANSION if bottleneck else width
        if bottleneck:
            layers = [*_convolution(incoming, width, 1), nn.ReLU(inplace=True)]
            layers += [*_convolution(width, width, 3, stride), nn.ReLU(inplace=True)]
            layers += [*_convolution(width, self.outgoing, 1), SqueezeExcitation(self.outgoing)]
        else:
            layers = [*_convolution(incoming, width, 3, stride), nn.ReLU(inplace=True), *_convolution(width, width, 3)]
        self.branch = nn.Sequential(*layers)
        reshapes = stride > 1 or incoming != self.outgoing
        self.shortcut = nn.Sequential(*(_convolution(incoming, self.outgoing, 1, stride) if reshapes else []))

    def forward(self, maps: Tensor) -> Tensor:
        return (self.branch(maps) + self.shortcut(maps)).relu_()


class ResNet(nn.Module):
    """[batch, 1, frames, 256] to logits: ResNet34, or SENet50 with `bottleneck`."""

    def __init__(self, bottleneck: bool) -> None:
        super().__init__()
        incoming = WIDTHS[0]
        layers = [*_convolution(1, incoming, 7, 2), nn.MaxPool2d(3, 2, 1), nn.ReLU()]
        for stage, (width, count) in enumerate(zip(WIDTHS, BLOCKS, strict=True)):
            for index in range(count):
                block = ResidualBlock(incoming, width, 2 if stage > 0 and index == 0 else 1, bottleneck)
                layers.append(block)
                incoming = block.outgoing
        self.body = nn.Sequential(*layers)
        self.head = nn.Linear(incoming, 2)

    def forward(self, image: Tensor) -> Tensor:
        return self.head(_channel_means(self.body(image)))
