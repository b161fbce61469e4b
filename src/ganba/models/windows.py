"""Sliding a model of one length over clips of any length."""

import torch
from torch import Tensor

# With the second, a clip that is half spoof scores as its spoof does.
SPREAD_PENALTY, STRICT_SPREAD_PENALTY = 0.5, 1.0


def covering_windows(values: Tensor, lengths: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """The fewest evenly spaced windows that cover each of [batch, longest, ...]. A short clip repeats to fill one.

    Returns them as [batch × slots, width, ...], and which of the [batch, slots] belong to their clip.
    """
    batch, longest, *rest = values.shape
    lengths, device = lengths[:, None], lengths.device
    slots = torch.arange((longest + width - 1) // width, device=device)
    counts = (lengths + width - 1) // width
    starts = slots * (lengths - width).clamp(min=0) // (counts - 1).clamp(min=1)
    positions = (starts[..., None] + torch.arange(width, device=device)) % lengths[..., None]
    positions = positions + longest * torch.arange(batch, device=device)[:, None, None]
    return values.reshape(-1, *rest).index_select(0, positions.flatten()).reshape(-1, width, *rest), slots < counts


def window_weights(sounding: Tensor, used: Tensor) -> Tensor:
    """[batch, slots], from which of each window's [width] steps have sound. Digital silence has next to no weight."""
    weights = sounding.float().mean(1).reshape(used.shape).pow(4).clamp(min=1e-6) * used
    return weights / weights.sum(1, keepdim=True)


def pooled_margins(margins: Tensor, weights: Tensor, penalty: float) -> Tensor:
    """[batch]: their mean less part of their deviation, which stops a genuine stretch from carrying a spoofed one."""
    margins = margins.reshape(weights.shape)
    mean = (weights * margins).sum(1)
    variance = (weights * (margins - mean[:, None]).square()).sum(1)
    return mean - penalty * variance.clamp(min=1e-12).sqrt()
