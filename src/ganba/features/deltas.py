"""Regression slopes over time, which turn static cepstra into the usual three blocks."""

import numpy as np


def deltas(features: np.ndarray, reach: int) -> np.ndarray:
    """Least-squares slope of `[frames, coefficients]` over ±`reach` frames, with the end frames repeated."""
    frames, lags = len(features), range(1, reach + 1)
    padded = features.take(np.arange(-reach, frames + reach), axis=0, mode="clip")
    slope = sum(lag * (padded[reach + lag :][:frames] - padded[reach - lag :][:frames]) for lag in lags)
    return np.divide(slope, 2 * sum(lag**2 for lag in lags))


def with_deltas(cepstra: np.ndarray, reach: int) -> np.ndarray:
    """`[frames, n]` to `[frames, 3n]`: the cepstra, their deltas, and the deltas of those."""
    velocity = deltas(cepstra, reach)
    return np.hstack([cepstra, velocity, deltas(velocity, reach)])
