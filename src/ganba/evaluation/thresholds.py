"""Operating points, all from the dev split."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ganba.classical.fusion import ScoreFusion
from ganba.metrics.curves import eer_threshold, threshold_at_false_accept

IMPOSTOR_RATE = 0.01
LEAST_SCALE = 1e-3
STRICTNESS_MISS_RATE = 0.02


@dataclass(frozen=True)
class Thresholds:
    """A system accepts a score at or above its threshold."""

    pad: float
    asv: float


@dataclass(frozen=True)
class Calibration:
    """`scale * score + offset` is a log-likelihood ratio. `threshold` is the deployed one, on raw scores."""

    scale: float
    offset: float
    threshold: float

    @classmethod
    def fit(cls, bonafide: np.ndarray, spoof: np.ndarray) -> "Calibration":
        scores = np.concatenate([bonafide, spoof])
        fitted = ScoreFusion.fit(scores[:, None], np.arange(len(scores)) < len(bonafide))
        scale, offset = float(fitted.weights[0]), fitted.bias
        if scale < LEAST_SCALE:
            # A PAD no better than chance must not have its scores turned round.
            scale, offset = LEAST_SCALE, -LEAST_SCALE * eer_threshold(bonafide, spoof)
        separated = spoof.max() < bonafide.min()
        return cls(scale, offset, eer_threshold(bonafide, spoof) if separated else -offset / scale)

    def apply(self, scores: Any) -> Any:
        return scores * self.scale + self.offset

    def for_adversaries(self, bonafide: np.ndarray) -> "Calibration":
        """Training put a boundary at 0, between bona fide speech and attacked spoofs. Dev holds only unattacked ones.

        The threshold rises to that boundary, as far as it can without many misses.
        """
        affordable = float(np.quantile(bonafide, STRICTNESS_MISS_RATE, method="lower"))
        return replace(self, threshold=max(self.threshold, min(0.0, affordable)))


def deployed_asv_threshold(nontarget: np.ndarray) -> float:
    return threshold_at_false_accept(nontarget, IMPOSTOR_RATE)
