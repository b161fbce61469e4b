"""Several detectors as one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ganba.features.clips import Audio
from ganba.models.pad.detector import Detector, PadSpec


class Panel(Detector):
    """Its score is the lower of two votes: its first member's alone, and a weighted sum of all the members' scores.

    The sum is the more accurate, but an attacker can raise its most fragile member until that outweighs the others.
    So the first member, the hardened one, has a veto. `weights` is [2, members] and `offsets` is [2].
    """

    weights: Tensor
    offsets: Tensor

    def __init__(self, members: Sequence[Detector]) -> None:
        specs = tuple(member.spec for member in members)
        name, frames = "+".join(spec.architecture for spec in specs), max(spec.window_frames for spec in specs)
        super().__init__(PadSpec(name, frames, members=specs))
        self.members = nn.ModuleList(members)
        self.has_gradients = all(member.has_gradients for member in members)
        self._members = list(members)
        self.register_buffer("weights", torch.stack([torch.eye(len(members))[0], torch.ones(len(members))]))
        self.register_buffer("offsets", torch.zeros(2))

    def crop_samples(self, frames: int | None = None) -> int:
        return max(member.crop_samples(frames) for member in self._members)

    def votes(self, scores: Tensor) -> Tensor:
        """[batch, members] to [batch, 2]: the veto, and the sum."""
        return (scores[:, None] * self.weights).sum(2) + self.offsets

    def score(self, audio: Audio) -> Tensor:
        if not audio.waveform.requires_grad or audio.waveform.is_cuda or torch.onnx.is_in_onnx_export():
            return self.votes(torch.stack([member.score(audio) for member in self._members], dim=1)).amin(1)
        clips = (clip for piece in audio.unpadded() for clip in piece.split(1))
        return torch.cat([self._lower_vote(Audio(clip)) for clip in clips])

    def _lower_vote(self, clip: Audio) -> Tensor:
        """Of one clip. Under a veto the other members' gradients are zero, and in this way are never computed."""
        scores = [member.score(clip) for member in self._members]
        veto = scores[0] * self.weights[0, 0] + self.offsets[0]
        return min(veto, self.votes(torch.stack(scores, dim=1))[:, 1], key=Tensor.item)

    def margin(self, crops: Audio) -> Tensor:
        return self.score(crops)
