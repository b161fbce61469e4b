"""Faster routes for a speech encoder's layers on a CPU, with the same weights and the same results.

torch gives matrix products to MKL, which is slow on AMD's processors, and keeps time as the inner axis of a
one-dimensional convolution. As two-dimensional convolutions with the channels innermost, both run in oneDNN.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def _is_for_onednn(inputs: Tensor) -> bool:
    return inputs.device.type == "cpu" and not torch.onnx.is_in_onnx_export()


def _as_image(values: Tensor) -> Tensor:
    """[batch, channels, time] to [batch, channels, 1, time], with the channels innermost."""
    return values.transpose(1, 2).contiguous()[:, None].permute(0, 3, 1, 2)


class _Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        if not _is_for_onednn(inputs) or torch.is_autocast_enabled("cpu"):
            return super().forward(inputs)
        image = _as_image(inputs.reshape(1, -1, self.in_features).transpose(1, 2))
        # A dilation changes nothing in a 1×1 kernel, but without one torch would turn back to MKL.
        outputs = functional.conv2d(image, self.weight[..., None, None], self.bias, dilation=(2, 1))
        return outputs[0, :, 0].T.reshape(*inputs.shape[:-1], self.out_features)


class _Conv1d(nn.Conv1d):
    def _conv_forward(self, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        if not _is_for_onednn(inputs):
            return super()._conv_forward(inputs, weight, bias)
        geometry = (1, *self.stride), (0, int(self.padding[0])), (1, *self.dilation)
        return functional.conv2d(_as_image(inputs), _as_image(weight), bias, *geometry, self.groups)[:, :, 0]


class _NormalisedFilters(nn.Module):
    """wav2vec2's first layer: short filters on the waveform, each output normalised over time.

    An output's variance follows from the covariance of the filters' few inputs. So the normalisation folds into the
    filters, and the network's largest array is written once.
    """

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.conv, self.layer_norm, self.activation = layer.conv, layer.layer_norm, layer.activation

    def forward(self, waveform: Tensor) -> Tensor:
        filters, norm, taps = self.conv.weight[:, 0].T, self.layer_norm, self.conv.kernel_size[0]
        kind = waveform.device.type
        precision = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
        with torch.autocast(kind, enabled=False):
            picking = torch.eye(taps, device=waveform.device)[:, None]
            inputs = functional.conv1d(waveform, picking, stride=self.conv.stride).transpose(1, 2)
            inputs = inputs - inputs.mean(1, keepdim=True)
            # A filter for a band that is nearly empty has a variance far below float32's rounding of the rest.
            exact = inputs.double()
            variances = (exact.transpose(1, 2) @ exact @ filters.double() * filters).sum(1, keepdim=True).float()
            weights = filters * norm.weight * (variances / inputs.shape[1] + norm.eps).rsqrt()
            outputs = torch.baddbmm(norm.bias, inputs, weights).to(precision)
        return self.activation(outputs).transpose(1, 2)


_FASTER: dict[type[nn.Module], type[nn.Module]] = {nn.Linear: _Linear, nn.Conv1d: _Conv1d}


def use_fast_layers(encoder: Any) -> None:
    if getattr(encoder.config, "feat_extract_norm", None) == "group":
        layers = encoder.feature_extractor.conv_layers
        layers[0] = _NormalisedFilters(layers[0])
    for layer in encoder.modules():
        layer.__class__ = _FASTER.get(type(layer), type(layer))
