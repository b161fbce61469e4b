"""Error curves, the equal error rate and thresholds.

A trial is accepted when its score is at least the threshold. Tied scores form one threshold, and −∞ is always rejected.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganba.errors import InputError

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class ErrorCurve:
    """Error rates, as fractions, at every distinct score in rising order, and at a last point that rejects all."""

    thresholds: Floats
    miss: Floats
    false_accept: Floats

    @property
    def equal_error_index(self) -> int:
        return closest_index(self.miss, self.false_accept)

    @property
    def eer(self) -> float:
        """The mean of the two rates where they are closest, in percent."""
        index = self.equal_error_index
        return float(50 * (self.miss[index] + self.false_accept[index]))


def closest_index(miss: Floats, false_accept: Floats) -> int:
    return int(np.argmin(np.abs(miss - false_accept)))


def as_scores(scores: ArrayLike) -> Floats:
    """One class's scores as a flat float64 array."""
    values = np.asarray(scores, dtype=np.float64).ravel()
    if not values.size:
        raise InputError("An error rate needs at least one trial of each class, but one class has none.")
    if np.isnan(values).any():
        raise InputError(f"{np.isnan(values).sum()} of {values.size} scores are NaN. Score a rejected trial as -inf.")
    return values


def distinct_thresholds(*classes: Floats) -> Floats:
    scores = np.unique(np.concatenate(classes))
    return np.append(scores[scores > -np.inf], np.inf)


def rejected_counts(scores: Floats, thresholds: Floats) -> NDArray[np.intp]:
    """How many scores each of `distinct_thresholds` rejects. The last rejects all, even +∞."""
    return np.append(np.searchsorted(np.sort(scores), thresholds[:-1]), scores.size)


def accepted_share(scores: Floats, thresholds: Floats) -> Floats:
    return (scores.size - rejected_counts(scores, thresholds)) / scores.size


def accept_rate(scores: ArrayLike, threshold: float) -> float:
    """The fraction of scores that one threshold accepts."""
    values = as_scores(scores)
    return float(np.mean((values >= threshold) & (values > -np.inf)))


def error_curve(positive: ArrayLike, negative: ArrayLike) -> ErrorCurve:
    positive, negative = as_scores(positive), as_scores(negative)
    thresholds = distinct_thresholds(positive, negative)
    miss = rejected_counts(positive, thresholds) / positive.size
    return ErrorCurve(thresholds, miss, accepted_share(negative, thresholds))


def eer(positive: ArrayLike, negative: ArrayLike) -> float:
    """The equal error rate in percent."""
    return error_curve(positive, negative).eer


def eer_threshold(positive: ArrayLike, negative: ArrayLike) -> float:
    """A finite threshold at the EER point, midway between the highest rejected score and the lowest accepted one."""
    curve = error_curve(positive, negative)
    index = curve.equal_error_index
    return _between(curve.thresholds[index - 1] if index else -math.inf, curve.thresholds[index])


def threshold_at_false_accept(negative: ArrayLike, rate: float) -> float:
    """A finite threshold that accepts as many of `negative` as it can, up to the fraction `rate`."""
    if not 0 <= rate <= 1:
        raise InputError(f"A false-accept rate is a fraction from 0 to 1, not {rate}.")
    negative = as_scores(negative)
    thresholds = distinct_thresholds(negative)
    index = int(np.argmax(accepted_share(negative, thresholds) <= rate))
    return _between(thresholds[index - 1] if index else -math.inf, thresholds[index])


def _between(rejected: float, accepted: float) -> float:
    """A finite threshold that parts the two scores, even once it is stored as float32."""
    if math.isinf(rejected):
        return float(accepted) if math.isfinite(accepted) else 0.0
    if math.isinf(accepted):
        return float(np.nextafter(np.float32(rejected), np.float32(np.inf)))
    middle = float(rejected / 2 + accepted / 2)
    return middle if min(middle, float(np.float32(middle))) > rejected else float(accepted)
