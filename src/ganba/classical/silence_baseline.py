"""A countermeasure that hears no speech. If it beats chance, the corpus has a shortcut."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ganba.classical.clips import ClipFeatures
from ganba.classical.config import ClassicalConfig
from ganba.classical.svm import StatisticsSvm

# Keeps the logarithm finite where there is no silence: one frame's hop, in seconds.
RESOLUTION_S = 0.01


@dataclass(frozen=True)
class SilenceBaseline:
    """An RBF SVM on the logarithms of `silence_features`, so that it also finds cues that are not monotone."""

    svm: StatisticsSvm

    @classmethod
    def fit(cls, features: np.ndarray, is_bonafide: np.ndarray, seed: int = 0) -> Self:
        """`features` is `[clips, 3]`, a row of `silence_features` a clip."""
        return cls(StatisticsSvm.fit(_as_clips(features), is_bonafide, ClassicalConfig(), seed=seed))

    def score(self, features: np.ndarray) -> np.ndarray:
        return self.svm.score(_as_clips(features))


def _as_clips(features: np.ndarray) -> ClipFeatures:
    return [np.log(row + RESOLUTION_S)[None] for row in np.asarray(features)]
