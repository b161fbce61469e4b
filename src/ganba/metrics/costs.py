"""Detection costs of one score, with the priors and costs of the ASVspoof challenges."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ganba.metrics.curves import accept_rate, accepted_share, as_scores, distinct_thresholds, error_curve

# Prior × cost of each error. Priors: 0.9405 target, 0.0095 non-target, 0.05 spoof. A miss costs 1, a false accept 10.
TARGET_WEIGHT = 0.9405
NONTARGET_WEIGHT = 0.095
SPOOF_WEIGHT = 0.5
# A countermeasure alone: a miss (prior 0.95) relative to a false accept.
MISS_WEIGHT = 0.95 / SPOOF_WEIGHT


def min_dcf(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    curve = error_curve(bonafide, spoof)
    return float(np.min(MISS_WEIGHT * curve.miss + curve.false_accept))


def act_dcf(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    """The cost at the Bayes threshold, for scores that are natural-log likelihood ratios."""
    threshold = -math.log(MISS_WEIGHT)
    return MISS_WEIGHT * (1 - accept_rate(bonafide, threshold)) + accept_rate(spoof, threshold)


def cllr(bonafide: ArrayLike, spoof: ArrayLike) -> float:
    """The cost of the log-likelihood ratios in bits. A bona fide score of −∞ makes it infinite."""
    nats = np.logaddexp(0, -as_scores(bonafide)).mean() + np.logaddexp(0, as_scores(spoof)).mean()
    return float(nats / (2 * math.log(2)))


def min_adcf(target: ArrayLike, nontarget: ArrayLike, spoof: ArrayLike) -> float:
    """The least architecture-agnostic cost of a score that must reject both impostors and spoofs."""
    target, nontarget, spoof = as_scores(target), as_scores(nontarget), as_scores(spoof)
    thresholds = distinct_thresholds(target, nontarget, spoof)
    cost = (
        TARGET_WEIGHT * (1 - accepted_share(target, thresholds))
        + NONTARGET_WEIGHT * accepted_share(nontarget, thresholds)
        + SPOOF_WEIGHT * accepted_share(spoof, thresholds)
    )
    return float(cost.min() / min(TARGET_WEIGHT, NONTARGET_WEIGHT + SPOOF_WEIGHT))
