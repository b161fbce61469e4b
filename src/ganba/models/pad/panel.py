"""Several detectors as one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ganba.features.clips import Audio
from ganba.models.pad.detector import Detector, PadSpec


class Panel(Detector):
    """Its score is the lowest of its members', each calibrated and counted from its own threshold.

    Under a sum, an attacker could raise the most fragile member until it outweighed the others.
    """

    scales: Tensor
    thresholds: Tensor

    def __init__(self, members: Sequence[Detector]) -> None:
        specs = tuple(member.spec for member in members)
        name, frames = "+".join(spec.architecture for spec in specs), max(spec.window_frames for spec in specs)
        super().__init__(PadSpec(name, frames, members=specs))
        self.members = nn.ModuleList(members)
        self.has_gradients = all(member.has_gradients for member in members)
        self._members = list(members)
        self.register_buffer("scales", torch.ones(len(members)))
        self.register_buffer("thresholds", torch.zeros(len(members)))

    def crop_samples(self, frames: int | None = None) -> int:
        return max(member.crop_samples(frames) for member in self._members)

    def combined(self, scores: Tensor) -> Tensor:
        """From its members' [batch, members] scores."""
        return ((scores - self.thresholds) * self.scales).amin(1)

    def score(self, audio: Audio) -> Tensor:
        if not audio.waveform.requires_grad or audio.waveform.is_cuda or torch.onnx.is_in_onnx_export():
            return self.combined(torch.stack([member.score(audio) for member in self._members], dim=1))
        clips = (clip for piece in audio.unpadded() for clip in piece.split(1))
        return torch.cat([self._lowest(Audio(clip)) for clip in clips])

    def _lowest(self, clip: Audio) -> Tensor:
        """Of one clip. The other members' gradients are zero, and in this way are never computed."""
        members = zip(self._members, self.thresholds, self.scales, strict=True)
        return min(((member.score(clip) - threshold) * scale for member, threshold, scale in members), key=Tensor.item)

    def margin(self, crops: Audio) -> Tensor:
        return self.score(crops)
