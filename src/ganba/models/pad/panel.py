"""Several detectors as one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ganba.features.clips import Audio
from ganba.models.pad.detector import Detector, PadSpec

# Both votes are log-likelihood ratios, counted from their thresholds.
FIRM_VETO = 1.0
# Once the veto lets a clip pass it rises this steeply, so that the sum ranks what passes.
YIELDING = 10.0


class Panel(Detector):
    """Its score is the lower of two votes: its first member's alone, and a weighted sum of all the members' scores.

    The sum is the more accurate, but an attacker can raise its most fragile member until that outweighs the others.
    So the first member, the hardened one, has a veto. For the wide band and the telephone's, `weights` is
    [2, 2 votes, members] and `offsets` is [2, 2 votes].
    """

    weights: Tensor
    offsets: Tensor

    def __init__(self, members: Sequence[Detector]) -> None:
        specs = tuple(member.spec for member in members)
        name, frames = "+".join(spec.architecture for spec in specs), max(spec.window_frames for spec in specs)
        super().__init__(PadSpec(name, frames, members=specs, speech_only=specs[0].speech_only))
        self.members = nn.ModuleList(members)
        self.has_gradients = all(member.has_gradients for member in members)
        self._members = list(members)
        self.register_buffer(
            "weights", torch.stack([torch.eye(len(members))[0], torch.ones(len(members))]).repeat(2, 1, 1)
        )
        self.register_buffer("offsets", torch.zeros(2, 2))

    def crop_samples(self, frames: int | None = None) -> int:
        return max(member.crop_samples(frames) for member in self._members)

    def votes(self, scores: Tensor, is_telephone: Tensor) -> Tensor:
        """[batch, members] to [batch, 2]: the veto, and the sum."""
        bands = is_telephone.long()
        veto, summed = ((scores[:, None] * self.weights[bands]).sum(2) + self.offsets[bands]).unbind(1)
        return torch.stack([veto.maximum(YIELDING * veto), summed], dim=1)

    def score(self, audio: Audio) -> Tensor:
        scores = torch.stack([member.score(audio) for member in self._members], dim=1)
        return self.votes(scores, audio.is_telephone).amin(1)

    def lead(self, audio: Audio) -> Tensor:
        """A firm veto rejects a clip whatever the other members say, so for that clip they are not run."""
        first = self._members[0].score(audio)
        leads = self.votes(first[:, None], audio.is_telephone)[:, 0]
        if len(near := (leads > -FIRM_VETO).nonzero()[:, 0]):
            others = [member.score(audio.subset(near)) for member in self._members[1:]]
            votes = self.votes(torch.stack([first[near], *others], dim=1), audio.is_telephone[near])
            leads = leads.index_put((near,), votes.amin(1))
        return leads

    def margin(self, crops: Audio) -> Tensor:
        return self.score(crops)
