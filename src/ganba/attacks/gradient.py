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
# A climb slows down, so its pace over this many steps overstates the rest. A late leap may add this share of it.
PACE_STEPS, LEAP_SHARE = 10, 0.1

Score = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Stakes:
    """Scores outside these bounds all count alike, so a clip that will end outside them needs no more steps."""

    floor: float
    goal: float

    def undecided(self, scores: Tensor, steps_left: int) -> Tensor:
        """[batch], from the [steps, batch] scores of one start so far."""
        peak = scores.amax(0)
        if len(scores) <= PACE_STEPS:
            return ~(peak > self.goal)
        pace = (peak - scores[:-PACE_STEPS].amax(0)) / PACE_STEPS
        return (peak <= self.goal) & (peak + pace * steps_left + LEAP_SHARE * (peak - scores[0]) >= self.floor)


@dataclass(frozen=True)
class GradientAttack:
    """Raises each clip's score by signed gradient steps, inside its budget's box. `step_size` is a share of that.

    If `adaptive`, it has momentum, and a step for each clip that grows while its score rises and shrinks when it
    falls. It also scores its last point, and keeps each clip's best, so the result is never weaker than the start.
    Its `stakes` then take clips out of the batch early.

    Starts after the first are always random. With a `surrogate`, it takes its gradients from that, not the victim.
    """

    budget: Box
    steps: int
    step_size: float
    random_start: bool = False
    adaptive: bool = False
    starts: int = 1
    stakes: Stakes | None = None
    surrogate: Victim | None = None

    def perturb(self, victim: Victim, audio: Audio, claims: Tensor | None) -> Audio:
        source, limits = self.surrogate or victim, self.budget.limits(audio)
        claims = claims if source.access == Access.ALL_GRADIENTS else None

        def score_of(clips: Tensor) -> Score:
            part, box = (audio, limits) if len(clips) == len(limits) else (audio.subset(clips), limits[clips])
            claimed = None if claims is None else claims[clips]
            return lambda shares: source.goal(self.budget.changed(part, shares * box), claimed)

        return self.budget.changed(audio, self.ascend(score_of, limits) * limits)

    @torch.no_grad()
    def ascend(self, score_of: Callable[[Tensor], Score], like: Tensor) -> Tensor:
        """A point between −1 and 1, shaped as `like`, that scores highly. `score_of` takes positions in the batch."""
        per_clip = (-1,) + (1,) * (like.ndim - 1)
        best, best_scores = like.new_zeros(like.shape), like.new_full((len(like),), -torch.inf)
        for start in range(self.starts):
            clips = torch.arange(len(like), device=like.device)
            if self.stakes and not len(clips := clips[~(best_scores > self.stakes.goal)]):
                break
            score, offset = score_of(clips), like.new_zeros(len(clips), *like.shape[1:])
            sizes = like.new_full((len(clips),), self.step_size)
            direction, past = torch.zeros_like(sizes).view(per_clip), like.new_full((1, len(clips)), -torch.inf)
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
                if self.adaptive:
                    best[clips] = torch.where((scores > best_scores[clips]).view(per_clip), offset, best[clips])
                    best_scores[clips] = scores.maximum(best_scores[clips])
                    sizes = (sizes * torch.where(scores > past[-1], GROWTH, SHRINKAGE)).clamp(max=self.step_size)
                    # Near-empty bins make some gradients enormous, so each is scaled before it joins the average.
                    scale = gradient.abs().flatten(1).mean(1).view(per_clip).clamp(min=1e-30)
                    gradient = direction = MOMENTUM * direction + gradient / scale
                    past = torch.cat([past, scores[None]])
                offset.addcmul_(gradient.sign(), sizes.view(per_clip)).clamp_(-1, 1)
                if self.stakes and not (going := self.stakes.undecided(past[1:], self.steps - step)).all():
                    if not going.any():
                        break
                    clips, offset, direction, sizes = (each[going] for each in (clips, offset, direction, sizes))
                    score, past = score_of(clips), past[:, going]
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
