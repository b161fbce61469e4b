"""A PAD and an ASV in tandem: the joint score, min t-DCF and t-EER."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganba.metrics.costs import NONTARGET_WEIGHT, SPOOF_WEIGHT, TARGET_WEIGHT
from ganba.metrics.curves import Floats, accept_rate, accepted_share, as_scores, distinct_thresholds, error_curve


@dataclass(frozen=True)
class MinTdcf:
    """Each is NaN where its normaliser is not positive, as the 2019 one is when the ASV rejects every spoof."""

    form_2019: float
    form_2021: float


def tandem_scores(pad: ArrayLike, asv: ArrayLike, pad_threshold: float, asv_threshold: float) -> NDArray[Any]:
    """The ASV score where both systems accept, and −∞ elsewhere. NaN rejects."""
    pad, asv = np.asarray(pad), np.asarray(asv)
    return np.where((pad >= pad_threshold) & (pad > -np.inf) & (asv >= asv_threshold), asv, -np.inf)


def min_tdcf(
    bonafide: ArrayLike, spoof: ArrayLike, asv_target: ArrayLike, asv_nontarget: ArrayLike, asv_spoof: ArrayLike
) -> MinTdcf:
    """The least tandem cost over the PAD's thresholds, with the ASV at its EER point."""
    asv = error_curve(asv_target, asv_nontarget)
    # Published figures put the ASV's threshold on the highest score that its EER point rejects, and so accept that
    # score. Doing otherwise moves the fourth decimal.
    threshold = asv.thresholds[max(asv.equal_error_index - 1, 0)]
    asv_miss = 1 - accept_rate(asv_target, threshold)
    c0 = TARGET_WEIGHT * asv_miss + NONTARGET_WEIGHT * accept_rate(asv_nontarget, threshold)
    c1 = TARGET_WEIGHT - c0
    c2 = SPOOF_WEIGHT * accept_rate(asv_spoof, threshold)
    pad = error_curve(bonafide, spoof)
    cost = float(np.min(c1 * pad.miss + c2 * pad.false_accept))
    default = min(c1, c2)
    return MinTdcf(
        form_2019=cost / default if default > 0 else math.nan,
        form_2021=(c0 + cost) / (c0 + default) if default >= 0 and c0 + default > 0 else math.nan,
    )


def teer(
    bonafide: ArrayLike, spoof: ArrayLike, asv_target: ArrayLike, asv_nontarget: ArrayLike, asv_spoof: ArrayLike
) -> float:
    """The concurrent tandem EER in percent (Kinnunen et al. 2023).

    It is the mean of the tandem's miss rate and its two false-accept rates at the pair of thresholds where they meet.
    """
    pad = error_curve(bonafide, spoof)
    classes = as_scores(asv_target), as_scores(asv_nontarget), as_scores(asv_spoof)
    thresholds = distinct_thresholds(*classes)
    targets, nontargets, spoofs = (accepted_share(scores, thresholds) for scores in classes)

    def tandem_errors(pad_index: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
        passed = 1 - pad.miss[pad_index]
        return 1 - passed * targets, passed * nontargets, pad.false_accept[pad_index] * spoofs

    # Misses rise and false accepts fall with the PAD's threshold, so one bisection finds, for all ASV thresholds at
    # once, where misses equal the false accepts of an even mix of impostors and spoofs.
    low = np.zeros(thresholds.size, dtype=np.intp)
    high = np.full(thresholds.size, pad.thresholds.size - 1)
    for _ in range(pad.thresholds.size.bit_length()):
        middle = (low + high) // 2
        miss, nontarget_accept, spoof_accept = tandem_errors(middle)
        crossed = 2 * miss >= nontarget_accept + spoof_accept
        low, high = np.where(crossed, low, middle), np.where(crossed, middle, high)
    path = np.hstack([tandem_errors(low), tandem_errors(high)])
    return float(100 * path[:, np.argmin(np.ptp(path, axis=0))].mean())
