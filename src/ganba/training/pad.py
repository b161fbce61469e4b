"""Training a PAD as a classifier, with or without an adversary."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.corpus.rows import bonafide_rows, spoof_rows
from ganba.features.batches import over_clips
from ganba.features.clips import Audio
from ganba.metrics.curves import eer
from ganba.models.pad.detector import Detector
from ganba.settings import PadSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Draw, Objective, Trainer

WEIGHT_DECAY = 0.05
VALIDATION_CLIPS = 150

Adversary = Callable[[Audio], Audio]


def classification_loss(margins: Tensor, is_bonafide: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(margins, is_bonafide.to(margins))


def pad_objective(
    pad: Detector, data: TrainCrops, batch_size: int, learning_rate: float, adversary: Adversary | None = None
) -> Objective:
    """Balanced batches. An adversary perturbs half of the spoofs, which stay labelled as spoofs."""

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        half = max(2, draw.share(batch_size) // 2)
        rows = np.concatenate([draw.rng.choice(data.bonafide, half), draw.rng.choice(data.spoofs, half)])
        crops = data.crops(rows, pad.crop_samples(), draw.rng)
        inputs, attacked = pad.front_end(crops), slice(-(half // 2), None)
        if adversary:
            inputs[attacked] = pad.front_end(adversary(crops.subset(attacked).rounded()))
        return classification_loss(module(inputs), torch.arange(2 * half, device=data.device) < half)

    return Objective("pad", pad, loss, learning_rate, weight_decay=WEIGHT_DECAY)


def dev_eer(pad: Detector, data: TrainCrops) -> dict[str, float]:
    """A point for the training curve, from a sample of each class."""
    classes = (rows(data.corpus, "dev", VALIDATION_CLIPS) for rows in (bonafide_rows, spoof_rows))
    return {"dev_eer_pad": eer(*(over_clips(pad.score, data.corpus.audio, c, data.device, "dev") for c in classes))}


def train_pad(pad: Detector, data: TrainCrops, settings: PadSettings, trainer: Trainer) -> Detector:
    objective = pad_objective(pad, data, settings.batch_size, settings.learning_rate)
    trainer.fit([objective], settings.steps, lambda: dev_eer(pad, data))
    return pad
