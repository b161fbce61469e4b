"""A detector that hears inside each pitch period.

A 25 ms spectrogram is what vocoders are built to get right, and what a gain attack edits directly. Frames of 4 ms show
the shape of the glottal pulses instead. That is a matter of phase, which small gains and faint noise hardly change.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.features.clips import Audio
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.pad.spectrogram import LOG_POWER_SPREAD
from ganba.models.pad.widecnn import EMBEDDING, one_class_margin
from ganba.models.windows import covering_windows, pooled_margins, window_weights

FRAME, HOP, BANDS, PRE_EMPHASIS = 64, 16, 32, 0.9
# Each layer's width, kernel and pooling.
LAYERS = ((64, 5, 2), (64, 3, 2), (64, 3, 2), (96, 3, 2), (96, 3, 2), (96, 3, 1))
USUAL_FLOOR_DECIBELS = 30.0


class PulseDetector(Detector):
    kernels: Tensor

    def __init__(self, spec: PadSpec) -> None:
        super().__init__(spec)
        layers: list[nn.Module] = []
        # Two-dimensional layers of height one, because only they have channels-last kernels.
        for incoming, (width, kernel, pooling) in zip((BANDS, *(layer[0] for layer in LAYERS)), LAYERS, strict=False):
            layers += [nn.Conv2d(incoming, width, (1, kernel), padding=(0, kernel // 2), bias=False)]
            layers += [nn.MaxPool2d((1, pooling))] if pooling > 1 else []
            layers += [nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        self.body, self.offsets = nn.Sequential(*layers), nn.Linear(LAYERS[-1][0], EMBEDDING)
        self.radius = nn.Parameter(torch.ones(()))
        self.register_buffer("kernels", _fourier_kernels(), persistent=False)
        self.to(memory_format=torch.channels_last)

    def front_end(self, crops: Audio) -> Tensor:
        return crops.waveform

    def forward(self, windows: Tensor) -> Tensor:
        with torch.autocast(windows.device.type, enabled=False):
            hops = windows[:, : windows.shape[1] // HOP * HOP].reshape(windows.shape[0], 1, -1, HOP)
            parts = functional.conv2d(hops.permute(0, 3, 1, 2), self.kernels).permute(0, 2, 3, 1)[:, 0]
            real, imaginary = (parts * parts).chunk(2, dim=2)
            power, floor = real + imaginary, 10 ** ((self.spec.floor_decibels or USUAL_FLOOR_DECIBELS) / 10)
            levels = (power * (floor / _mean(power).clamp(min=1e-12)) + 1).log()
            image = (levels - _mean(levels)) / LOG_POWER_SPREAD
        maps = self.body(image[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        with torch.autocast(windows.device.type, enabled=False):
            return one_class_margin(self.offsets(maps.float().mean(1, keepdim=True)), self.radius)

    def score(self, audio: Audio) -> Tensor:
        audio = self.heard(audio)
        windows, used = covering_windows(audio.waveform, audio.samples, self.crop_samples())
        return pooled_margins(self(windows), window_weights(windows != 0, used), self.spread_penalty)


def _mean(values: Tensor) -> Tensor:
    # An axis at a time, because ONNX Runtime loses digits in one long sum.
    return values.mean(2, keepdim=True).mean(1, keepdim=True)


def _fourier_kernels() -> Tensor:
    """With the pre-emphasis, for a waveform that is folded into a channel for each sample of a hop."""
    angles = 2 * np.pi * np.outer(np.arange(BANDS), np.arange(FRAME)) / FRAME
    taps = np.pad(np.concatenate([np.cos(angles), np.sin(angles)]) * np.hanning(FRAME + 1)[:-1], ((0, 0), (0, 1)))
    # The window starts at zero, so the emphasised filter is no longer. Without its mean it is deaf to an offset.
    taps = taps[:, :-1] - PRE_EMPHASIS * taps[:, 1:]
    taps -= taps.sum(1, keepdims=True) * np.hanning(FRAME) / np.hanning(FRAME).sum()
    return torch.tensor(taps, dtype=torch.float32).reshape(2 * BANDS, 1, -1, HOP).permute(0, 3, 1, 2)
