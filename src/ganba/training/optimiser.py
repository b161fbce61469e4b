"""torch's fused AdamW through its function. Its class imports the compiler, which costs each stage two seconds."""

import torch
from torch import nn
from torch.optim.adamw import adamw

MOMENTS = ("exp_avg", "exp_avg_sq", "step")


class AdamW:
    def __init__(self, parameters: list[nn.Parameter], weight_decay: float) -> None:
        self.parameters, self._weight_decay = parameters, weight_decay
        self.moments = {
            f"{position}/{name}": torch.zeros((), device=weights.device)
            if name == "step"
            else torch.zeros_like(weights)
            for position, weights in enumerate(parameters)
            for name in MOMENTS
        }

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """It uses the gradients up. A parameter that has none stays as it is."""
        gradients = {n: weights.grad for n, weights in enumerate(self.parameters) if weights.grad is not None}
        means, squares, steps = ([self.moments[f"{n}/{name}"] for n in gradients] for name in MOMENTS)
        adamw(
            [self.parameters[n] for n in gradients],
            list(gradients.values()),
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )
        for weights in self.parameters:
            weights.grad = None
