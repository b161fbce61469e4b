"""A diagonal Gaussian mixture, and one pass of EM over a stream of frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

# A block of this many frames by 512 components stays in a core's cache. A GPU wants far more work per launch.
CPU_BLOCK_FRAMES = 768
GPU_BLOCK_FRAMES = 65_536
# In bits or nats. Smaller ones change no sum, but as denormal numbers they would slow the CPU many times over.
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


def em_pass(mixture: Mixture, chunks: Iterable[Tensor], variance_floor: float) -> tuple[Mixture, float]:
    """The next mixture, and the mean log-likelihood of the given one, over float32 `[frames, coefficients]` chunks.

    Frames should be standardised: far from the origin, x² loses the variance in float32.
    """
    parameters = mixture.natural_parameters()
    # In bits: exp2 is several times as fast as exp on CPUs that MKL does not favour.
    by_component = parameters.T.contiguous() / math.log(2)
    block_frames = CPU_BLOCK_FRAMES if parameters.device.type == "cpu" else GPU_BLOCK_FRAMES
    totals = torch.zeros_like(parameters, dtype=torch.float64)
    log_likelihood = totals.new_zeros(())
    frames = 0
    for chunk in chunks:
        chunk_totals = torch.zeros_like(parameters)
        for block in chunk.split(block_frames):
            block_moments = moments(block)
            log_densities = _inner_products(by_component, block_moments)
            peak = log_densities.amax(dim=0)
            densities = log_densities.sub_(peak).clamp_(min=LOWEST_LOG_RESPONSIBILITY).exp2_()
            density = densities.sum(dim=0)
            # Dividing the moments normalises the responsibilities too, with fewer divisions.
            chunk_totals += _inner_products(block_moments.T / density, densities)
            log_likelihood += (density.log2() + peak).sum()
        totals += chunk_totals
        frames += len(chunk)
    counts = totals[-1]
    means, mean_squares = (totals[:-1] / counts).T.chunk(2, dim=1)
    variances = (mean_squares - means.square()).clamp(min=variance_floor)
    return Mixture(counts / counts.sum(), means, variances), math.log(2) * float(log_likelihood) / frames


def _inner_products(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right.T`, through oneDNN where there is one: unlike MKL, it uses AVX-512 on AMD processors too."""
    if left.device.type == "cpu" and torch.backends.mkldnn.is_available():
        return torch.nn.functional.linear(left.to_mkldnn(), right.to_mkldnn()).to_dense()
    return left @ right.T
