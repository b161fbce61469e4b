"""95 % percentile intervals for the EER. One speaker's trials are correlated, so whole speakers are resampled."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganba.errors import InputError
from ganba.metrics.curves import Floats, as_scores, closest_index, distinct_thresholds, rejected_counts

Indices = NDArray[np.intp]

RESAMPLES = 1000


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

    def __init__(self, scores: Floats, groups: Indices, thresholds: Floats, marks: Indices) -> None:
        if scores.size != groups.size:
            raise InputError(f"There are {scores.size} scores but {groups.size} speakers: give one for each trial.")
        self.groups = groups[np.argsort(scores)]
        self.rejected = rejected_counts(scores, thresholds)
        self.block_count = marks.size
        blocks = np.searchsorted(self.rejected[marks], np.arange(scores.size), side="right")
        cells, self.cell_sizes = np.unique(self.groups * marks.size + blocks, return_counts=True)
        self.cell_groups, self.cell_blocks = np.divmod(cells, marks.size)

    def rejected_at_marks(self, weights: Indices) -> Floats:
        in_cells = weights[self.cell_groups] * self.cell_sizes
        return np.bincount(self.cell_blocks, in_cells, self.block_count).cumsum(dtype=np.float64)

    def rejected_since(self, weights: Indices, first: int, last: int) -> Indices:
        """The further weight rejected at each threshold from `first` to `last`."""
        counts = self.rejected[first : last + 1]
        running = np.concatenate(([0], weights[self.groups[counts[0] : counts[-1]]].cumsum()))
        return running[counts - counts[0]]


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
    positives = _SortedClass(positive, codes[: positive_groups.size], thresholds, marks)
    negatives = _SortedClass(negative, codes[positive_groups.size :], thresholds, marks)
    if names.size < 2:
        return np.empty(0)
    generator = np.random.default_rng(seed)
    draws = (
        np.bincount(generator.integers(names.size, size=names.size), minlength=names.size) for _ in range(resamples)
    )
    return np.array([_weighted_eer(positives, negatives, marks, weights) for weights in draws])


def _weighted_eer(positives: _SortedClass, negatives: _SortedClass, marks: Indices, weights: Indices) -> float:
    missed, stopped = positives.rejected_at_marks(weights), negatives.rejected_at_marks(weights)
    positive_total, negative_total = missed[-1], stopped[-1]
    if not positive_total or not negative_total:
        return math.nan
    block = max(int(np.argmax(missed / positive_total >= (negative_total - stopped) / negative_total)) - 1, 0)
    first, last = marks[block], marks[block + 1]
    miss = (missed[block] + positives.rejected_since(weights, first, last)) / positive_total
    false_accept = (negative_total - stopped[block] - negatives.rejected_since(weights, first, last)) / negative_total
    index = closest_index(miss, false_accept)
    return float(50 * (miss[index] + false_accept[index]))


def interval(values: Floats) -> tuple[float, float]:
    # A resample that drew no trial of one class has no EER.
    values = values[~np.isnan(values)]
    if not values.size:
        return math.nan, math.nan
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
