"""An attack that sees only scores."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ganba.attacks.budgets import SampleBudget
from ganba.attacks.victim import Victim
from ganba.features.clips import Audio


@dataclass(frozen=True)
class QueryAttack:
    """A random search. Each query tries a burst of narrow-band noise, which is kept if the score rises."""

    budget: SampleBudget
    queries: int

    def perturb(self, victim: Victim, audio: Audio, claims: Tensor | None) -> Audio:
        limit, samples = self.budget.limits(audio), audio.samples[:, None]
        position = torch.arange(limit.shape[1], device=limit.device)
        # Its small gains would be lost in bfloat16.
        with torch.autocast(limit.device.type, enabled=False):
            offset, best = torch.zeros_like(limit), victim.goal(audio, claims)
            for query in range(self.queries):
                start, centre, width, loudness = torch.rand(4, len(limit), 1, device=limit.device)
                # Bursts shorten as the search goes on, from the whole clip to a twentieth of it.
                length = samples * 0.05 ** (query / self.queries)
                first = start * (samples - length)
                wander = (torch.randn_like(limit) * width).cumsum(1)
                burst = torch.sin(torch.pi * centre * position + wander) * loudness * limit
                tried = (offset + burst * ((position >= first) & (position < first + length))).clamp(-limit, limit)
                scores = victim.goal(self.budget.changed(audio, tried), claims)
                offset, best = torch.where((scores > best)[:, None], tried, offset), torch.maximum(scores, best)
        return self.budget.changed(audio, offset)
