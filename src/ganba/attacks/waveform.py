"""Attacks that are audio from the start. Their budget is a share of each clip's RMS, for every sample."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torchaudio.functional import fftconvolve

from ganba.attacks.gradient import GradientAttack
from ganba.audio.pcm import FULL_SCALE
from ganba.features.clips import Audio

FILTER_TAPS = 257
Hear = Callable[[Audio], Tensor]


def waveform_attack(attack: GradientAttack, hear: Hear, audio: Audio) -> Audio:
    """`attack.epsilon` is a share of each clip's RMS."""
    unit = audio.rms()[:, None] * audio.mask()
    offset = attack(lambda shares: hear(audio.replaced(audio.waveform + shares * unit)), torch.zeros_like(unit))
    return audio.replaced(audio.waveform + offset * unit)


def within_budget(attacked: Audio, original: Audio, budget: float) -> Audio:
    """Round to 16 bits without leaving the budget, which plain rounding could overstep by half a level."""
    limit = (budget * original.rms()[:, None] * FULL_SCALE).floor() / FULL_SCALE
    change = (attacked.rounded().waveform - original.waveform).clamp(-limit, limit)
    return original.replaced(original.waveform + change)


@torch.no_grad()
def query_attack(hear: Hear, audio: Audio, budget: float, queries: int) -> Audio:
    """A random search on scores alone. Each query tries a burst of narrow-band noise, kept if the score rises."""
    limit = budget * audio.rms()[:, None] * audio.mask()
    position = torch.arange(limit.shape[1], device=limit.device)
    offset, best = torch.zeros_like(limit), hear(audio)
    for query in range(queries):
        start, centre, width, loudness = torch.rand(4, len(limit), 1, device=limit.device)
        # Bursts shorten as the search goes on, from the whole clip to a twentieth of it.
        length = audio.samples[:, None] * 0.05 ** (query / queries)
        first = start * (audio.samples[:, None] - length)
        wander = (torch.randn_like(limit) * width).cumsum(1)
        burst = torch.sin(torch.pi * centre * position + wander) * loudness * limit
        tried = (offset + burst * ((position >= first) & (position < first + length))).clamp(-limit, limit)
        scores = hear(audio.replaced(audio.waveform + tried))
        offset, best = torch.where((scores > best)[:, None], tried, offset), torch.maximum(scores, best)
    return audio.replaced(audio.waveform + offset)


class UniversalFilter(nn.Module):
    """One linear filter for every clip, in the manner of Malafide (Panariello et al., 2023). Its centre tap stays 1."""

    def __init__(self) -> None:
        super().__init__()
        self.taps = nn.Parameter(torch.zeros(FILTER_TAPS - 1))

    def forward(self, waveform: Tensor) -> Tensor:
        before, after = self.taps.chunk(2)
        filtered = fftconvolve(waveform, torch.cat([before, before.new_ones(1), after])[None], mode="same")
        return filtered * waveform.norm(dim=1, keepdim=True) / filtered.norm(dim=1, keepdim=True).clamp(min=1e-6)
