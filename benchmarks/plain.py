"""The baselines: the product's networks in straightforward float32 eager PyTorch."""

import copy

import torch
from torch import Tensor, nn

from ganba.models.pad.detector import Detector
from ganba.models.pad.spectrogram import LOG_POWER_SPREAD


class PlainMaxFeatureMap(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return torch.maximum(*maps.chunk(2, dim=1))


class PlainLcnn(nn.Module):
    """Convolution, max-feature-map, pooling: in the textbook order, at full resolution."""

    has_gradients = True

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        layers = [nn.Conv2d(1, 2 * widths[0], 5, padding=2), PlainMaxFeatureMap(), nn.MaxPool2d(2)]
        for incoming, middle, outgoing in zip(widths[:-1:2], widths[1::2], widths[2::2], strict=True):
            layers += [nn.Conv2d(incoming, 2 * middle, 1), PlainMaxFeatureMap(), nn.BatchNorm2d(middle)]
            layers += [nn.Conv2d(middle, 2 * outgoing, 3, padding=1), PlainMaxFeatureMap(), nn.MaxPool2d(2)]
            layers += [nn.BatchNorm2d(outgoing)]
        self.body = nn.Sequential(*layers)
        features = widths[-1] * (256 >> (len(widths) + 1) // 2)
        self.head = nn.Sequential(nn.Linear(features, 128), PlainMaxFeatureMap(), nn.Dropout(0.3), nn.Linear(64, 2))

    @classmethod
    def like(cls, pad: Detector) -> "PlainLcnn":
        plain = cls(pad.spec.lcnn_widths)
        plain.load_state_dict(dict(zip(plain.state_dict(), pad.state_dict().values(), strict=True)))
        return plain

    def forward(self, windows: Tensor) -> Tensor:
        logits = self.logits(windows)
        return logits[:, 0] - logits[:, 1]

    def logits(self, windows: Tensor) -> Tensor:
        image = (windows - windows.mean((1, 2), keepdim=True))[:, None] / LOG_POWER_SPREAD
        return self.head(self.body(image).mean(2).flatten(1))


def in_default_layout(module: nn.Module) -> nn.Module:
    """A copy whose convolutions are all PyTorch's own, in its default memory layout."""
    plain = copy.deepcopy(module)
    for layer in plain.modules():
        if isinstance(layer, nn.Conv2d):
            layer.__class__ = nn.Conv2d
            layer.weight.data = layer.weight.data.clone(memory_format=torch.contiguous_format)
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].flatten().view(inputs[0].shape))
    return plain


class Logits(nn.Module):
    """A PAD's margin as the two logits that foolbox wants."""

    def __init__(self, pad: nn.Module) -> None:
        super().__init__()
        self.pad = pad

    def forward(self, windows: Tensor) -> Tensor:
        margins = self.pad(windows)
        return torch.stack([margins, torch.zeros_like(margins)], dim=1)


def plain_pgd(model: nn.Module, features: Tensor, labels: Tensor) -> Tensor:
    change = torch.empty_like(features).uniform_(-1, 1)
    # PyTorch's default, which the product turns off for its float32 scores.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=True):
        for _ in range(100):
            loss = nn.functional.cross_entropy(model(features + change.requires_grad_()), labels)
            change = (change.detach() + 0.025 * torch.autograd.grad(loss, change)[0].sign()).clamp(-1, 1)
    return features + change
