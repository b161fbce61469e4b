"""Fusion of features, frame by frame, and of scores, by logistic regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from ganba.classical.clips import ClipFeatures, LazyFeatures, checked_labels
from ganba.errors import InputError


def fuse_features(*sequences: ClipFeatures) -> LazyFeatures:
    """The same clips' features side by side, lazily, at the frame rate of the first kind.

    Each frame is joined to the other kinds' frames at the same share of the clip. Interpolating would smooth them.
    """
    lengths = [len(sequence) for sequence in sequences]
    if len(set(lengths)) != 1:
        raise InputError(f"Feature fusion needs the same clips in every kind, but the kinds hold {lengths} clips.")

    def read(index: int) -> np.ndarray:
        parts = [sequence[index] for sequence in sequences]
        positions = (np.arange(len(parts[0])) + 0.5) / len(parts[0])
        return np.concatenate([part[(positions * len(part)).astype(int)] for part in parts], axis=1)

    return LazyFeatures(read, range(lengths[0]))


@dataclass(frozen=True, eq=False)
class ScoreFusion:
    """A weighted sum of systems' scores that estimates the log-likelihood ratio of bona fide to spoof."""

    weights: np.ndarray
    bias: float

    @classmethod
    def fit(cls, dev_scores: np.ndarray, is_bonafide: np.ndarray) -> Self:
        """Fit on `[clips, systems]`. The L2 penalty, on standardised scores, keeps a perfect split finite."""
        scores = _checked_scores(dev_scores)
        labels = checked_labels(is_bonafide, len(scores))
        scaler = StandardScaler().fit(scores)
        regression = LogisticRegression(class_weight="balanced", max_iter=1000).fit(scaler.transform(scores), labels)
        weights = regression.coef_[0] / scaler.scale_
        return cls(weights, float(regression.intercept_[0] - weights @ scaler.mean_))

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """`[clips, systems]` to float32 `[clips]`."""
        scores = _checked_scores(scores)
        if scores.shape[1] != len(self.weights):
            raise InputError(f"The fusion was fitted on {len(self.weights)} systems, but got {scores.shape[1]}.")
        return (scores @ self.weights + self.bias).astype(np.float32)


def _checked_scores(scores: np.ndarray) -> np.ndarray:
    scores = np.asarray(scores, dtype=np.float64)
    if scores.ndim != 2:
        raise InputError(f"Expected scores as [clips, systems], got shape {list(scores.shape)}.")
    if not np.isfinite(scores).all():
        clip, system = np.argwhere(~np.isfinite(scores))[0]
        raise InputError(f"System {system} scores clip {clip} as {scores[clip, system]}. Fusion needs finite scores.")
    return scores
