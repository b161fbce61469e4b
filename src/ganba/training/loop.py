"""The training loop. It takes one step on each objective in turn, which is all that a GAN's alternation is."""

import math
import sys
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from ganba.device import mixed_precision
from ganba.errors import GanbaError
from ganba.models.foreign import Foreign
from ganba.models.modes import frozen, learning, trainable
from ganba.progress import track
from ganba.training.checkpoint import Checkpoint
from ganba.training.optimiser import AdamW
from ganba.training.processes import Processes

CURVE_POINTS = 50
VALIDATIONS = 4
WARM_UP_SHARE = 0.05
GRADIENT_NORM_LIMIT = 5.0

Log = Callable[[int, Mapping[str, float]], None]


class DivergedError(GanbaError):
    """A loss is no longer a number."""


@dataclass(frozen=True)
class Draw:
    """One step in one process, with its randomness."""

    step: int
    rng: np.random.Generator
    processes: Processes

    def share(self, batch_size: int) -> int:
        """This process's part of a batch."""
        return math.ceil(batch_size / self.processes.count)


@dataclass(frozen=True)
class Objective:
    """`loss` draws a batch and calls the module that it is handed once. That module is held still at other times."""

    name: str
    module: nn.Module
    loss: Callable[[nn.Module, Draw], Tensor]
    learning_rate: float
    anneal: bool = True
    weight_decay: float = 0.0
    first_step: int = 0

    def rate_at(self, step: int, steps: int) -> float:
        if not self.anneal:
            return self.learning_rate
        warm_up = min(1.0, (step + 1) / (WARM_UP_SHARE * steps))
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * step / steps)) / 2


@dataclass(frozen=True)
class Trainer:
    """Where, with which seed and for which observer a training runs. Trainings of different names draw differently."""

    name: str
    device: torch.device
    seed: int
    processes: Processes = field(default_factory=Processes)
    checkpoint: Checkpoint | None = None
    log: Log = lambda step, values: None

    def alone(self) -> "Trainer":
        """For short work that one process does by itself."""
        return replace(self, processes=Processes(), checkpoint=None)

    def seeded(self, *position: int) -> np.random.Generator:
        """Seed torch and return a generator. Each step is seeded by its number, so resuming needs no random state."""
        rng = np.random.default_rng([self.seed, zlib.crc32(self.name.encode()), *position])
        torch.manual_seed(int(rng.integers(2**63)))
        return rng

    def new[Module: nn.Module](self, make: Callable[[], Module]) -> Module:
        """A network whose first weights come from the seed."""
        self.seeded()
        return make().to(self.device)

    def fit(
        self,
        objectives: Sequence[Objective],
        steps: int,
        validate: Callable[[], Mapping[str, float]] | None = None,
        also_keep: Sequence[nn.Module] = (),
    ) -> None:
        """Train the objectives' modules in place, and leave them in eval mode. Frozen parameters stay as they are."""
        state = nn.ModuleList([*(objective.module for objective in objectives), *also_keep]).to(self.device).eval()
        optimisers = [AdamW(trainable(objective.module), objective.weight_decay) for objective in objectives]
        done = self.checkpoint.restore(state, optimisers) if self.checkpoint else 0
        if done:
            print(f"Resuming {self.name} from step {done}", file=sys.stderr)
        replicas = [self._replicate(objective.module) for objective in objectives]

        losses: dict[str, list[Tensor]] = {}
        saved_at = time.monotonic()
        with frozen(state):
            for step in track(range(done, steps), self.name) if self.processes.is_first else range(done, steps):
                draw = Draw(step, self.seeded(step + 1, self.processes.rank), self.processes)
                for objective, replica, optimiser in zip(objectives, replicas, optimisers, strict=True):
                    if step >= objective.first_step:
                        loss = self._step(objective, replica, optimiser, draw, objective.rate_at(step, steps))
                        losses.setdefault(f"loss_{objective.name}", []).append(loss)
                due = self.checkpoint is not None and time.monotonic() - saved_at >= self.checkpoint.every_seconds
                # Reading a loss stalls a GPU, so they are checked in groups, and always before a checkpoint.
                if _ends_part(step, steps, CURVE_POINTS) or due:
                    self.log(step + 1, self._finite_means(losses, step + 1))
                    losses.clear()
                if validate and self.processes.is_first and _ends_part(step, steps, VALIDATIONS):
                    self.log(step + 1, validate())
                if self.checkpoint and due:
                    if self.processes.is_first:
                        self.checkpoint.save(step + 1, state, optimisers)
                    saved_at = time.monotonic()
        # No loss has seen the last step's update.
        self._finite_means({"the mean weight": [parameter.sum() for parameter in state.parameters()]}, steps)
        if self.processes.count > 1:
            # Each process has seen other batches, so their normalisation statistics differ.
            for objective in objectives:
                for buffer in objective.module.buffers():
                    distributed.broadcast(buffer, src=0)

    def _replicate(self, module: nn.Module) -> nn.Module:
        if self.processes.count == 1:
            return module
        # Other people's networks often have layers that they never call.
        is_foreign = any(isinstance(part, Foreign) for part in module.modules())
        return DistributedDataParallel(module, find_unused_parameters=is_foreign)

    def _step(self, objective: Objective, replica: nn.Module, optimiser: AdamW, draw: Draw, rate: float) -> Tensor:
        parameters = optimiser.parameters
        with learning(objective.module, parameters):
            with mixed_precision(self.device):
                loss = objective.loss(replica, draw)
            loss.backward(inputs=parameters)
            nn.utils.clip_grad_norm_(parameters, GRADIENT_NORM_LIMIT)
            optimiser.step(rate)
        return loss.detach()

    def _finite_means(self, losses: Mapping[str, list[Tensor]], step: int) -> dict[str, float]:
        means = {name: torch.stack(values).mean().item() for name, values in losses.items()}
        for name, mean in means.items():
            if not math.isfinite(mean):
                raise DivergedError(
                    f"Training {self.name} diverged: {name} was {mean} by step {step}. "
                    "Lower its learning_rate in params.yaml."
                )
        return means


def _ends_part(step: int, steps: int, parts: int) -> bool:
    return (step + 1) * parts // steps > step * parts // steps
