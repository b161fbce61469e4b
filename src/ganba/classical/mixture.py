"""A diagonal Gaussian mixture, and one pass of EM over a stream of frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

# A block of this many frames by 512 components stays in a core's cache. A GPU wants far more work per launch.
CPU_BLOCK_FRAMES = 512
GPU_BLOCK_FRAMES = 65_536
# Responsibilities below e^-40 change no sum, but as denormal numbers they would slow the CPU many times over.
LOWEST_LOG_RESPONSIBILITY = -40.0


@dataclass(frozen=True)
class Mixture:
    """float64 `weights` `[components]`, and `means` and `variances` `[components, coefficients]`."""

    weights: Tensor
    means: Tensor
    variances: Tensor

    def natural_parameters(self) -> Tensor:
        """The float32 matrix that takes `moments(frames)` to the log of each component's weighted density."""
        linear = self.means / self.variances
        constant = self.weights.log() - 0.5 * (self.means * linear + (2 * math.pi * self.variances).log()).sum(dim=1)
        return torch.cat([linear.T, -0.5 / self.variances.T, constant[None]]).float()


def moments(frames: Tensor) -> Tensor:
    """`[..., n]` to `[..., 2n + 1]`: x, x² and 1. Both steps of EM are matrix products with these."""
    return torch.cat([frames, frames.square(), torch.ones_like(frames[..., :1])], dim=-1)


def relative_densities(log_densities: Tensor) -> tuple[Tensor, Tensor]:
    """Densities `[..., components]` as shares of each frame's largest, in place, and the log of that largest."""
    peak = log_densities.detach().amax(dim=-1, keepdim=True)
    return log_densities.sub_(peak).clamp_(min=LOWEST_LOG_RESPONSIBILITY).exp_(), peak


def em_pass(mixture: Mixture, chunks: Iterable[Tensor], variance_floor: float) -> tuple[Mixture, float]:
    """The next mixture, and the mean log-likelihood of the given one, over float32 `[frames, coefficients]` chunks.

    Frames should be standardised: far from the origin, x² loses the variance in float32.
    """
    parameters = mixture.natural_parameters()
    block_frames = CPU_BLOCK_FRAMES if parameters.device.type == "cpu" else GPU_BLOCK_FRAMES
    totals = torch.zeros_like(parameters, dtype=torch.float64)
    log_likelihood = totals.new_zeros(())
    frames = 0
    for chunk in chunks:
        chunk_totals = torch.zeros_like(parameters)
        for block in chunk.split(block_frames):
            block_moments = moments(block)
            densities, peak = relative_densities(block_moments @ parameters)
            density = densities.sum(dim=1, keepdim=True)
            # Dividing the moments normalises the responsibilities too, with fewer divisions.
            chunk_totals.addmm_(block_moments.div_(density).T, densities)
            log_likelihood += (density.log() + peak).sum()
        totals += chunk_totals
        frames += len(chunk)
    counts = totals[-1]
    means, mean_squares = (totals[:-1] / counts).T.chunk(2, dim=1)
    variances = (mean_squares - means.square()).clamp(min=variance_floor)
    return Mixture(counts / counts.sum(), means, variances), float(log_likelihood) / frames
