"""From the scores of a call's parts to one, so that a bad stretch rejects it and its length does not."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray


def along_call(scores: ArrayLike, seconds: ArrayLike, stretch: float, spread: float) -> NDArray[np.float64]:
    """A score for each part. The lowest is the call's: that of its worst `stretch` seconds, and at most its mean.

    The worst of many genuine stretches is low by chance, so it is forgiven as much as chance explains, where their
    scores have the deviation `spread`. A part scores low only if it is low itself and lies in a low stretch.
    """
    scores, seconds = np.asarray(scores, np.float64), np.asarray(seconds, np.float64)
    clock, sums = (np.concatenate([[0], values.cumsum()]) for values in (seconds, scores * seconds))
    ends = np.searchsorted(clock, clock[:-1] + stretch)
    runs = [(start, end) for start, end in enumerate(ends) if end < len(clock)] or [(0, len(scores))]
    lowest = np.full(len(scores), np.inf)
    for start, end in runs:
        # The last run takes in what is left over.
        mean = (sums[end] - sums[start]) / (clock[end] - clock[start])
        part = slice(start, None if start == runs[-1][0] else end)
        lowest[part] = np.minimum(lowest[part], mean)
    chance = spread * math.sqrt(2 * math.log(max(1.0, clock[-1] / stretch)))
    return np.maximum(scores, lowest) + min(chance, max(0.0, sums[-1] / clock[-1] - lowest.min()))
