"""Training a PAD as a classifier, with or without an adversary."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.evaluation.pad_scores import dev_eer
from ganba.models.pad.detector import BONAFIDE, SPOOF, Pad, PadSpec
from ganba.settings import PadSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Draw, Objective, Trainer

WEIGHT_DECAY = 0.05

Adversary = Callable[[Tensor], Tensor]


def new_pad(architecture: str, settings: PadSettings, trainer: Trainer) -> Pad:
    trainer.seeded()
    return Pad(PadSpec(architecture, settings.window_frames, settings.lcnn_widths)).to(trainer.device)


def pad_objective(
    pad: Pad, data: TrainCrops, batch_size: int, learning_rate: float, adversary: Adversary | None = None
) -> Objective:
    """Balanced batches. An adversary perturbs half of the spoofs, which stay labelled as spoofs."""

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        half = max(2, draw.share(batch_size) // 2)
        rows = np.concatenate([draw.rng.choice(data.bonafide, half), draw.rng.choice(data.spoofs, half)])
        windows = data.spectrograms(rows, pad.spec.window_frames, draw.rng)
        if adversary:
            with torch.no_grad():
                windows[-(half // 2) :] = adversary(windows[-(half // 2) :])
        labels = torch.tensor([BONAFIDE] * half + [SPOOF] * half, device=data.device)
        return functional.cross_entropy(module(windows), labels)

    return Objective("pad", pad, loss, learning_rate, weight_decay=WEIGHT_DECAY)


def train_pad(architecture: str, data: TrainCrops, settings: PadSettings, trainer: Trainer) -> Pad:
    pad = new_pad(architecture, settings, trainer)
    objective = pad_objective(pad, data, settings.batch_size, settings.learning_rate)
    trainer.fit([objective], settings.steps, lambda: dev_eer(pad, data.corpus, trainer.device))
    return pad
