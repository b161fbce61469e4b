"""FGSM and PGD (Eq. 4 and 5): one loop, for any input with a differentiable score."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class GradientAttack:
    """Raises a score by signed gradient steps, inside an L∞ ball of radius `epsilon`."""

    epsilon: float
    steps: int
    step_size: float
    random_start: bool

    def __call__(self, score: Callable[[Tensor], Tensor], original: Tensor) -> Tensor:
        offset = torch.zeros_like(original)
        if self.random_start:
            offset.uniform_(-self.epsilon, self.epsilon)
        for _ in range(self.steps):
            with torch.enable_grad():
                attacked = (original + offset).requires_grad_()
                # With two classes this has the sign of the cross-entropy's gradient, and it never underflows.
                (gradient,) = torch.autograd.grad(score(attacked).sum(), attacked)
            offset.add_(gradient.sign_(), alpha=self.step_size).clamp_(-self.epsilon, self.epsilon)
        return original + offset


def fgsm(epsilon: float, steps: int = 1) -> GradientAttack:
    """Eq. 4. It takes one step, whatever the budget of `steps`."""
    return GradientAttack(epsilon, 1, epsilon, random_start=False)


def pgd(epsilon: float, steps: int) -> GradientAttack:
    """Eq. 5, with steps that can cross the ball from any start."""
    return GradientAttack(epsilon, steps, 2.5 * epsilon / steps, random_start=True)


GRADIENT_ATTACKS: dict[str, Callable[[float, int], GradientAttack]] = {"fgsm": fgsm, "pgd": pgd}
