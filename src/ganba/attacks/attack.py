"""What every attack is, and the one runner through which training, the tables, the audit and users all call it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import torch
from torch import Tensor

from ganba.attacks.budgets import Budget
from ganba.attacks.victim import Victim
from ganba.device import mixed_precision
from ganba.features.clips import Audio
from ganba.models.modes import frozen


class Attack(Protocol):
    @property
    def budget(self) -> Budget: ...

    def perturb(self, victim: Victim, audio: Audio, claims: Tensor | None) -> Audio:
        """`claims` are the [batch, size] voiceprints that the clips are presented against."""


@dataclass(frozen=True)
class Transform:
    """An attack that no longer looks at its victim: a trained generator or filter, or a blur."""

    change: Callable[[Audio], Audio]
    budget: Budget = field(default_factory=Budget)

    def perturb(self, victim: Victim, audio: Audio, claims: Tensor | None) -> Audio:
        return self.change(audio)


@torch.no_grad()
def run_attack(attack: Attack, victim: Victim, audio: Audio, claims: Tensor | None = None) -> Audio:
    """What the victim receives, from 16-bit `audio`. The budget is enforced here, whatever the attack did."""
    device = audio.waveform.device
    with frozen(victim.pad, victim.verifier):
        with mixed_precision(device):
            attacked = attack.perturb(victim, audio, claims)
        with torch.autocast(device.type, enabled=False):
            return victim.received(attack.budget.enforce(victim, audio, attacked))
