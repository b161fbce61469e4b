"""What every classical countermeasure offers."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import torch

from ganba.classical.clips import ClipFeatures
from ganba.classical.config import ClassicalConfig

Device = torch.device | str
# Takes a step and that step's training figures.
Log = Callable[[int, dict[str, float]], None]


def no_log(step: int, figures: dict[str, float]) -> None:
    """The `Log` that keeps nothing."""


class Classifier(Protocol):
    @classmethod
    def fit(
        cls,
        clips: ClipFeatures,
        is_bonafide: np.ndarray,
        config: ClassicalConfig,
        device: Device = "cpu",
        seed: int = 0,
        log: Log = no_log,
    ) -> Self: ...

    def score(self, clips: ClipFeatures) -> np.ndarray:
        """One float32 a clip. Higher is bona fide, and 0 is the threshold when both classes count equally."""

    def save(self, path: Path) -> None: ...

    @classmethod
    def load(cls, path: Path) -> Self: ...
