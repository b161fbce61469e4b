"""The detectors whose front end is the paper's spectrogram."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ganba.features.clips import Audio
from ganba.features.frames import POWER_FLOOR
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.pad.lcnn import Lcnn
from ganba.models.pad.resnet import ResNet
from ganba.models.pad.widecnn import WideCnn
from ganba.models.windows import covering_windows, pooled_margins, window_weights

LOG_POWER_SPREAD = 4.0
DIGITAL_SILENCE = math.log(POWER_FLOOR) + 0.1

# From [batch, 1, frames, 256] to two logits, bona fide first.
NETWORKS: dict[str, Callable[[PadSpec], nn.Module]] = {
    "lcnn": lambda spec: Lcnn(spec.lcnn_widths),
    "resnet34": lambda spec: ResNet(bottleneck=False),
    "senet50": lambda spec: ResNet(bottleneck=True),
    "widecnn": lambda spec: WideCnn(),
}


class SpectrogramDetector(Detector):
    takes_spectrograms = True

    def __init__(self, spec: PadSpec) -> None:
        super().__init__(spec)
        self.network = NETWORKS[spec.architecture](spec)
        self.to(memory_format=torch.channels_last)

    def front_end(self, crops: Audio) -> Tensor:
        return crops.spectrogram.features

    def forward(self, windows: Tensor) -> Tensor:
        if self.spec.floor_decibels is not None:
            power = (windows - windows.amax((1, 2), keepdim=True).detach()).exp()
            windows = (power * (10 ** (self.spec.floor_decibels / 10) / power.mean((1, 2), keepdim=True)) + 1).log()
        # Gain is an offset in log power, so removing the mean makes the score deaf to level.
        # An axis at a time, because ONNX Runtime loses digits in one long sum.
        image = (windows - windows.mean(2, keepdim=True).mean(1, keepdim=True)) / LOG_POWER_SPREAD
        logits = self.network(image[..., None].permute(0, 3, 1, 2)).float()
        return logits[:, 0] - logits[:, 1]

    def score(self, audio: Audio) -> Tensor:
        clips, width = self.heard(audio).spectrogram, self.spec.window_frames
        # Attacks in training score crops of one window, over and over.
        is_crop = audio.lengths is None and not self.spec.speech_only and not torch.onnx.is_in_onnx_export()
        if is_crop and clips.features.shape[1] == width:
            return self(clips.features)
        windows, used = covering_windows(*clips, width)
        return pooled_margins(
            self(windows), window_weights(windows.mean(2) > DIGITAL_SILENCE, used), self.spread_penalty
        )
