"""FGSM and PGD (Eq. 4 and 5): one loop, for the samples of a clip or for its gains."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ganba.attacks.budgets import Box
from ganba.attacks.victim import Access, Victim
from ganba.features.clips import Audio

MOMENTUM = 0.75
GROWTH, SHRINKAGE = 1.1, 0.8


@dataclass(frozen=True)
class GradientAttack:
    """Raises each clip's score by signed gradient steps, inside its budget's box. `step_size` is a share of that.

    If `adaptive`, it has momentum, and a step for each clip that grows while its score rises and shrinks when it
    falls. It also scores its last point, and keeps each clip's best, so the result is never weaker than the start.

    Starts after the first are always random. It stops early once every clip of the batch scores above `goal`.
    With a `surrogate`, it takes its gradients from that and not from the victim.
    """

    budget: Box
    steps: int
    step_size: float
    random_start: bool = False
    adaptive: bool = False
    starts: int = 1
    goal: float | None = None
    surrogate: Victim | None = None

    def perturb(self, victim: Victim, audio: Audio, claims: Tensor | None) -> Audio:
        source, limits = self.surrogate or victim, self.budget.limits(audio)
        claims = claims if source.access == Access.ALL_GRADIENTS else None
        shares = self.ascend(lambda shares: source.goal(self.budget.changed(audio, shares * limits), claims), limits)
        return self.budget.changed(audio, shares * limits)

    @torch.no_grad()
    def ascend(self, score: Callable[[Tensor], Tensor], like: Tensor) -> Tensor:
        """A point between −1 and 1, shaped as `like`, that scores highly."""
        per_clip = (len(like),) + (1,) * (like.ndim - 1)
        best, best_scores = like.new_zeros(like.shape), like.new_full(per_clip, -torch.inf)
        for start in range(self.starts):
            offset, direction = like.new_zeros(like.shape), like.new_zeros(())
            sizes, previous = like.new_full(per_clip, self.step_size), like.new_full(per_clip, -torch.inf)
            if self.random_start or start:
                offset.uniform_(-1, 1)
            for step in range(self.steps + self.adaptive):
                with torch.set_grad_enabled(step < self.steps):
                    point = offset.detach().requires_grad_()
                    scores = score(point)
                    # With two classes this has the sign of the cross-entropy's gradient, and it never underflows.
                    gradient = torch.autograd.grad(scores.sum(), point)[0] if step < self.steps else direction
                # A square root of silence gives NaN, which would spread to the whole clip and stop the attack.
                gradient = gradient.nan_to_num(0, 0, 0)
                if self.goal is not None and bool((scores > self.goal).all()):
                    return offset
                if self.adaptive:
                    scores = scores.view(per_clip)
                    best, best_scores = torch.where(scores > best_scores, offset, best), scores.maximum(best_scores)
                    sizes = (sizes * torch.where(scores > previous, GROWTH, SHRINKAGE)).clamp(max=self.step_size)
                    # Near-empty bins make some gradients enormous, so each is scaled before it joins the average.
                    scale = gradient.abs().flatten(1).mean(1).view(per_clip).clamp(min=1e-30)
                    gradient = direction = MOMENTUM * direction + gradient / scale
                    previous = scores
                offset.addcmul_(gradient.sign(), sizes).clamp_(-1, 1)
        return best if self.adaptive else offset


def fgsm(budget: Box, steps: int = 1) -> GradientAttack:
    """Eq. 4. It takes one step, however many it is allowed."""
    return GradientAttack(budget, 1, 1.0)


def pgd(budget: Box, steps: int) -> GradientAttack:
    """Eq. 5, with steps that can cross the box from any start."""
    return GradientAttack(budget, steps, 2.5 / steps, random_start=True)


def adaptive_pgd(budget: Box, steps: int, starts: int = 1) -> GradientAttack:
    """The audit's PGD. Its steps are no longer than they must be, as a PAD can learn to spot a few long ones."""
    return GradientAttack(budget, steps, min(1.0, max(2.5 / steps, 0.2)), adaptive=True, starts=starts)


GRADIENT_ATTACKS: dict[str, Callable[[Box, int], GradientAttack]] = {"fgsm": fgsm, "pgd": pgd}
