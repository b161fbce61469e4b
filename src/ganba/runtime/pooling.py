"""From the scores of a call's parts to one, so that a bad stretch rejects it and its length does not."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray


def along_call(
    scores: ArrayLike, seconds: ArrayLike, stretch: float, spread: float, penalty: float = 0.0
) -> NDArray[np.float64]:
    """A score for each part. The lowest is the call's: that of its worst `stretch` seconds, and at most the whole's.

    Parts together score their mean, less `penalty` deviations, so that good ones cannot carry bad ones between them.
    The worst of many genuine stretches is low by chance, so it is forgiven as much as chance explains, where their
    scores have the deviation `spread`. A part scores low only if it is low itself and lies in a low stretch.
    """
    scores, seconds = np.asarray(scores, np.float64), np.asarray(seconds, np.float64)

    def together(part: slice) -> float:
        mean = np.average(scores[part], weights=seconds[part])
        return mean - penalty * math.sqrt(np.average((scores[part] - mean) ** 2, weights=seconds[part]))

    clock = np.concatenate([[0], seconds.cumsum()])
    ends = np.searchsorted(clock, clock[:-1] + stretch)
    lowest = np.full(len(scores), np.inf)
    for part in [slice(start, end) for start, end in enumerate(ends) if end < len(scores)] + [_last(clock, stretch)]:
        lowest[part] = np.minimum(lowest[part], together(part))
    chance = spread * math.sqrt(2 * math.log(max(1.0, clock[-1] / stretch)))
    return np.maximum(scores, lowest) + min(chance, max(0.0, together(slice(None)) - lowest.min()))


def _last(clock: NDArray[np.float64], stretch: float) -> slice:
    return slice(max(0, int(np.searchsorted(clock, clock[-1] - stretch, side="right")) - 1), None)
