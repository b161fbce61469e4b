"""Operating points, all from the dev split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ganba.classical.fusion import ScoreFusion
from ganba.metrics.curves import eer_threshold, threshold_at_false_accept
from ganba.models.alignment import Alignment

IMPOSTOR_RATE = 0.01
# The share of sets of speakers like dev's, out of this many draws, on which that rate must hold.
CONFIDENCE, DRAWS = 0.85, 400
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
        return cls(scale, float(offset), float(eer_threshold(bonafide, spoof) if separated else -offset / scale))

    def apply(self, scores: Any) -> Any:
        return scores * self.scale + self.offset

    def for_adversaries(self, bonafide: np.ndarray) -> "Calibration":
        """Training put a boundary at 0, between bona fide speech and attacked spoofs. Dev holds only unattacked ones.

        The threshold rises to that boundary, as far as it can without many misses.
        """
        affordable = float(np.quantile(bonafide, STRICTNESS_MISS_RATE, method="lower"))
        return replace(self, threshold=max(self.threshold, min(0.0, affordable)))


@dataclass(frozen=True)
class OperatingPoint:
    """Of one band."""

    calibration: Calibration
    asv_threshold: float

    def alignment_to(self, wide: "OperatingPoint") -> Alignment:
        scale = self.calibration.scale / wide.calibration.scale
        offset = wide.calibration.threshold - scale * self.calibration.threshold
        return Alignment(float(scale), float(offset), float(wide.asv_threshold - self.asv_threshold))


def deployed_asv_threshold(nontarget: np.ndarray, speakers: np.ndarray, rate: float = IMPOSTOR_RATE) -> float:
    """One that keeps its promise for other people than these few. `speakers` is [2, trials]: claimed, and tested."""
    order = np.argsort(-nontarget)
    accepted = (np.cumsum(weights[order]) for weights in _speaker_draws(speakers))
    counts = [np.searchsorted(sums, rate * sums[-1], side="right") for sums in accepted if sums[-1]]
    affordable = float(np.quantile(counts, 1 - CONFIDENCE)) / len(nontarget) if counts else rate
    return threshold_at_false_accept(nontarget, min(rate, affordable))


def _speaker_draws(speakers: np.ndarray) -> Iterator[np.ndarray]:
    """A weight for each of [2, trials], as often as its people come up when they are drawn with replacement."""
    names, people = np.unique(speakers, return_inverse=True)
    claimed, tested = people.reshape(2, -1)
    for counts in np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), DRAWS):
        yield counts[claimed] * np.where(claimed == tested, 1, counts[tested])
