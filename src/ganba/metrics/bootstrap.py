"""95 % percentile intervals for the EER. One speaker's trials are correlated, so whole speakers are resampled."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganba.errors import InputError
from ganba.metrics.curves import Floats, as_scores, distinct_thresholds, rejected_counts

Indices = NDArray[np.intp]

RESAMPLES = 1000
# Resamples are worked on together, in arrays of up to about this many values.
MOST_VALUES = 1 << 18


def eer_interval(
    positive: ArrayLike,
    negative: ArrayLike,
    positive_groups: ArrayLike,
    negative_groups: ArrayLike,
    seed: int = 0,
    resamples: int = RESAMPLES,
) -> tuple[float, float]:
    """The interval in percent. The groups name each trial's speaker. A single speaker gives no interval: NaN."""
    return interval(resample_eers(positive, negative, positive_groups, negative_groups, seed, resamples))


def paired_interval(first: ArrayLike, second: ArrayLike) -> tuple[float, float]:
    """Of the first EER minus the second, from their resamples. One seed draws the same speakers for both."""
    if not np.size(first) or not np.size(second):
        return math.nan, math.nan
    return interval(np.subtract(first, second))


class _SortedClass:
    """One class's trials, sorted once, and counted per group between marks: a coarse subset of the thresholds.

    A resample is a weight per group. It finds the two marks round the EER, then looks only at the trials between them.
    """

    def __init__(self, scores: Floats, groups: Indices, group_count: int, thresholds: Floats, marks: Indices) -> None:
        if scores.size != groups.size:
            raise InputError(f"There are {scores.size} scores but {groups.size} speakers: give one for each trial.")
        self.groups = groups[np.argsort(scores)]
        self.rejected = rejected_counts(scores, thresholds)
        blocks = np.searchsorted(self.rejected[marks], np.arange(scores.size), side="right")
        cells = np.bincount(self.groups * marks.size + blocks, minlength=group_count * marks.size)
        self.rejected_at_marks = cells.reshape(group_count, -1).cumsum(1, dtype=np.float64)

    def rejected_since(self, weights: Floats, first: int, last: int) -> Floats:
        """[resamples, thresholds]: the further weight rejected at each from `first` to `last`."""
        counts = self.rejected[first : last + 1]
        running = weights[:, self.groups[counts[0] : counts[-1]]].cumsum(1)
        return np.pad(running, ((0, 0), (1, 0)))[:, counts - counts[0]]


def resample_eers(
    positive: ArrayLike,
    negative: ArrayLike,
    positive_groups: ArrayLike,
    negative_groups: ArrayLike,
    seed: int = 0,
    resamples: int = RESAMPLES,
) -> Floats:
    positive, negative = as_scores(positive), as_scores(negative)
    positive_groups, negative_groups = np.asarray(positive_groups), np.asarray(negative_groups)
    names, codes = np.unique(np.concatenate([positive_groups, negative_groups]), return_inverse=True)
    thresholds = distinct_thresholds(positive, negative)
    # This many blocks balance the coarse and the fine step.
    blocks = max(16, math.isqrt(thresholds.size // max(names.size, 1)))
    marks = np.linspace(0, thresholds.size - 1, blocks + 1).astype(np.intp)
    positives = _SortedClass(positive, codes[: positive_groups.size], names.size, thresholds, marks)
    negatives = _SortedClass(negative, codes[positive_groups.size :], names.size, thresholds, marks)
    if names.size < 2:
        return np.empty(0)
    generator, eers = np.random.default_rng(seed), []
    at_once = max(1, MOST_VALUES // max(names.size, (positive.size + negative.size) // blocks))
    for done in range(0, resamples, at_once):
        draws = generator.integers(names.size, size=(min(at_once, resamples - done), names.size))
        cells = draws + names.size * np.arange(len(draws))[:, None]
        weights = np.bincount(cells.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)
        eers.append(_weighted_eers(positives, negatives, marks, weights))
    return np.concatenate(eers)


def _weighted_eers(positives: _SortedClass, negatives: _SortedClass, marks: Indices, weights: Floats) -> Floats:
    """One for each row of `weights`, which is NaN where that has no trial of a class."""
    missed, stopped = weights @ positives.rejected_at_marks, weights @ negatives.rejected_at_marks
    is_whole = (missed[:, -1] > 0) & (stopped[:, -1] > 0)
    positive_totals, negative_totals = missed[:, -1:].clip(1), stopped[:, -1:].clip(1)
    blocks = (np.argmax(missed / positive_totals >= (negative_totals - stopped) / negative_totals, axis=1) - 1).clip(0)
    eers = np.full(len(weights), np.nan)
    for block in np.unique(blocks[is_whole]).tolist():
        rows = is_whole & (blocks == block)
        span, totals = (weights[rows], int(marks[block]), int(marks[block + 1])), negative_totals[rows]
        miss = (missed[rows, block, None] + positives.rejected_since(*span)) / positive_totals[rows]
        false_accept = (totals - stopped[rows, block, None] - negatives.rejected_since(*span)) / totals
        closest = np.abs(miss - false_accept).argmin(1, keepdims=True)
        eers[rows] = 50 * np.take_along_axis(miss + false_accept, closest, axis=1)[:, 0]
    return eers


def interval(values: Floats) -> tuple[float, float]:
    # A resample that drew no trial of one class has no EER.
    values = values[~np.isnan(values)]
    if not values.size:
        return math.nan, math.nan
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
