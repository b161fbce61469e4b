"""The victim of a black-box attack, as the attacker meets it."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from ganba.features.clips import Audio


class Teacher(nn.Module):
    """Answers accept or reject, and nothing else. A module only so that checkpoints keep its count of queries."""

    queries: Tensor

    def __init__(self, decide: Callable[[Audio, Tensor], Tensor]) -> None:
        super().__init__()
        self._decide = decide
        self.register_buffer("queries", torch.zeros((), dtype=torch.int64))

    @torch.no_grad()
    def forward(self, audio: Audio, claims: Tensor) -> Tensor:
        """Whether each clip is accepted as each of its [batch, claims] claimed speakers. Every claim is a query."""
        self.queries += claims.numel()
        with torch.autocast(claims.device.type, enabled=False):
            return self._decide(audio, claims).bool()
