"""FGSM and PGD (Eq. 4 and 5): one loop, for the samples of a clip or for its gains."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch
from torch import Tensor

from ganba.attacks.budgets import Box
from ganba.attacks.victim import Victim
from ganba.features.clips import Audio

MOMENTUM = 0.75
GROWTH, SHRINKAGE = 1.1, 0.8


class Stepper(Protocol):
    def step(self, offset: Tensor, scores: Tensor, gradient: Tensor) -> Tensor:
        """The move to make from `offset`, where each clip has these scores and this gradient."""

    def result(self, offset: Tensor, score: Callable[[], Tensor]) -> Tensor:
        """The offset to keep, given the last one and a way to score it."""


@dataclass(frozen=True)
class FixedSteps:
    size: float

    def step(self, offset: Tensor, scores: Tensor, gradient: Tensor) -> Tensor:
        return gradient.sign_().mul_(self.size)

    def result(self, offset: Tensor, score: Callable[[], Tensor]) -> Tensor:
        return offset


class AdaptiveSteps:
    """Momentum, and a step for each clip that grows while its score rises and shrinks when it falls.

    It keeps each clip's best point over all restarts, so the result is never weaker than the start.
    """

    sizes: Tensor
    previous: Tensor
    direction: Tensor

    def __init__(self, size: float, like: Tensor) -> None:
        self.first_size = size
        self.best = like.new_zeros(like.shape)
        self.best_scores = like.new_full((len(like),) + (1,) * (like.ndim - 1), -torch.inf)
        self._restart()

    def step(self, offset: Tensor, scores: Tensor, gradient: Tensor) -> Tensor:
        scores = self._remember(offset, scores)
        self.sizes = (self.sizes * torch.where(scores > self.previous, GROWTH, SHRINKAGE)).clamp(max=self.first_size)
        self.previous = scores
        # Near-empty bins make some gradients enormous, so each is scaled before it joins the average.
        scale = gradient.abs().mean(tuple(range(1, gradient.ndim)), keepdim=True).clamp(min=1e-30)
        self.direction = MOMENTUM * self.direction + gradient / scale
        return self.direction.sign() * self.sizes

    def result(self, offset: Tensor, score: Callable[[], Tensor]) -> Tensor:
        self._remember(offset, score())
        self._restart()
        return self.best

    def _remember(self, offset: Tensor, scores: Tensor) -> Tensor:
        scores = scores.view_as(self.best_scores)
        self.best = torch.where(scores > self.best_scores, offset, self.best)
        self.best_scores = torch.maximum(scores, self.best_scores)
        return scores

    def _restart(self) -> None:
        self.sizes = torch.full_like(self.best_scores, self.first_size)
        self.previous = torch.full_like(self.best_scores, -torch.inf)
        self.direction = torch.zeros_like(self.best)


@dataclass(frozen=True)
class GradientAttack:
    """Raises each clip's score by signed gradient steps, inside its budget's box. `step_size` is a share of that.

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
        shares = self.ascend(lambda shares: source.goal(self.budget.changed(audio, shares * limits), claims), limits)
        return self.budget.changed(audio, shares * limits)

    @torch.no_grad()
    def ascend(self, score: Callable[[Tensor], Tensor], like: Tensor) -> Tensor:
        """A point between −1 and 1, shaped as `like`, that scores highly."""
        stepper: Stepper = AdaptiveSteps(self.step_size, like) if self.adaptive else FixedSteps(self.step_size)
        for start in range(self.starts):
            offset = like.new_zeros(like.shape)
            if self.random_start or start:
                offset.uniform_(-1, 1)
            for _ in range(self.steps):
                with torch.enable_grad():
                    point = offset.detach().requires_grad_()
                    # With two classes this has the sign of the cross-entropy's gradient, and it never underflows.
                    scores = score(point)
                    (gradient,) = torch.autograd.grad(scores.sum(), point)
                if self.goal is not None and bool((scores > self.goal).all()):
                    return offset
                offset.add_(stepper.step(offset, scores, gradient)).clamp_(-1, 1)
            result = stepper.result(offset, partial(score, offset))
        return result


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
