"""Regression slopes over time, which turn static cepstra into the usual three blocks."""

import torch
from torch import Tensor


def deltas(features: Tensor, reach: int) -> Tensor:
    """Least-squares slope of `[frames, coefficients]` over ±`reach` frames, with the end frames repeated."""
    # torchaudio's compute_deltas gives the same values, but its convolution is set up anew for each clip length.
    frames = len(features)
    padded = torch.cat([features[:1].expand(reach, -1), features, features[-1:].expand(reach, -1)])
    slope = torch.zeros_like(features)
    for lag in range(1, reach + 1):
        slope.add_(padded.narrow(0, reach + lag, frames) - padded.narrow(0, reach - lag, frames), alpha=lag)
    return slope / (2 * sum(lag**2 for lag in range(1, reach + 1)))


def with_deltas(cepstra: Tensor, reach: int) -> Tensor:
    """`[frames, n]` to `[frames, 3n]`: the cepstra, their deltas, and the deltas of those."""
    velocity = deltas(cepstra, reach)
    return torch.cat([cepstra, velocity, deltas(velocity, reach)], dim=1)
