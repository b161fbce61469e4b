"""A spoofing detector: a network, and the way its windows cover a whole clip."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from ganba.features.clips import Clips
from ganba.features.spectrogram import BINS, POWER_FLOOR, log_spectrogram
from ganba.models.pad.lcnn import Lcnn
from ganba.models.pad.resnet import ResNet
from ganba.models.pad.widecnn import WideCnn
from ganba.storage import load_tensors, save_tensors

BONAFIDE, SPOOF = 0, 1
LOG_POWER_SPREAD = 4.0
SPREAD_PENALTY = 0.5
DIGITAL_SILENCE = math.log(POWER_FLOOR) + 0.1


@dataclass(frozen=True)
class PadSpec:
    architecture: str
    window_frames: int
    lcnn_widths: tuple[int, ...]
    # Power this far below a window's mean is added to every bin, so that fainter detail counts for little.
    floor_decibels: float | None = None


NETWORKS: dict[str, Callable[[PadSpec], nn.Module]] = {
    "lcnn": lambda spec: Lcnn(spec.lcnn_widths),
    "resnet34": lambda spec: ResNet(bottleneck=False),
    "senet50": lambda spec: ResNet(bottleneck=True),
    "widecnn": lambda spec: WideCnn(),
}


class Pad(nn.Module):
    def __init__(self, spec: PadSpec) -> None:
        super().__init__()
        self.spec = spec
        self.network = NETWORKS[spec.architecture](spec)
        self.to(memory_format=torch.channels_last)

    def forward(self, windows: Tensor) -> Tensor:
        """[batch, frames, 256] log power to [batch, 2] logits."""
        if self.spec.floor_decibels is not None:
            power = (windows - windows.amax((1, 2), keepdim=True).detach()).exp()
            windows = (power * (10 ** (self.spec.floor_decibels / 10) / power.mean((1, 2), keepdim=True)) + 1).log()
        # Gain is an offset in log power, so removing the mean makes the score deaf to level.
        # An axis at a time, because ONNX Runtime loses digits in one long sum.
        image = (windows - windows.mean(2, keepdim=True).mean(1, keepdim=True)) / LOG_POWER_SPREAD
        return self.network(image[..., None].permute(0, 3, 1, 2)).float()

    def margin(self, windows: Tensor) -> Tensor:
        """[batch]: the bona fide logit less the spoof logit."""
        logits = self(windows)
        return logits[:, BONAFIDE] - logits[:, SPOOF]

    def score(self, clips: Clips) -> Tensor:
        """[batch]: the mean margin of the fewest evenly spaced windows that cover a clip, less part of their deviation.

        The deviation stops a genuine stretch from carrying a spoofed one. Digital silence says nothing either way, so
        it has next to no weight. A clip shorter than a window is repeated to fill it.
        """
        width, frames = self.spec.window_frames, clips.frames[:, None]
        batch, longest, _ = clips.features.shape
        slots = torch.arange((longest + width - 1) // width, device=frames.device)
        counts = (frames + width - 1) // width
        starts = slots * (frames - width).clamp(min=0) // (counts - 1).clamp(min=1)
        positions = (starts[..., None] + torch.arange(width, device=frames.device)) % frames[..., None]
        positions = positions + longest * torch.arange(batch, device=frames.device)[:, None, None]
        windows = clips.features.reshape(-1, BINS).index_select(0, positions.flatten())
        margins = self.margin(windows.reshape(-1, width, BINS)).reshape(batch, -1)

        sounding = (windows.mean(1) > DIGITAL_SILENCE).to(margins.dtype).reshape(batch, -1, width).mean(2)
        weights = sounding.pow(4).clamp(min=1e-6) * (slots < counts)
        weights = weights / weights.sum(1, keepdim=True)
        mean = (weights * margins).sum(1)
        variance = (weights * (margins - mean[:, None]).square()).sum(1)
        return mean - SPREAD_PENALTY * variance.clamp(min=1e-12).sqrt()

    def save(self, path: Path) -> None:
        save_tensors(path, self.state_dict(), asdict(self.spec))

    @classmethod
    def load(cls, path: Path) -> "Pad":
        """The saved PAD, frozen."""
        weights, spec = load_tensors(path)
        spec["lcnn_widths"] = tuple(spec["lcnn_widths"])
        pad = cls(PadSpec(**spec))
        pad.load_state_dict(weights)
        return pad.eval().requires_grad_(False)


class WaveformPad(nn.Module):
    """[batch, samples] to [batch] calibrated scores: `pad.onnx`, differentiable."""

    def __init__(self, pad: Pad, scale: float, offset: float) -> None:
        super().__init__()
        self.pad, self.scale, self.offset = pad, scale, offset

    def forward(self, waveform: Tensor) -> Tensor:
        return self.score(Clips.unpadded(log_spectrogram(waveform)))

    def score(self, clips: Clips) -> Tensor:
        return self.pad.score(clips) * self.scale + self.offset
