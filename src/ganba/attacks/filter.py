"""One linear filter for every clip, in the manner of Malafide (Panariello et al., 2023)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.features.clips import Audio

KNOTS = 129
# Room for the filter's ringing, which would otherwise wrap round to the clip's start.
TAIL_SAMPLES = 512
# In radians from one knot to the next.
WANDER = 0.5


class UniversalFilter(nn.Module):
    """Any phase response, and a gain that stays within `epsilon` of natural log power at every frequency."""

    def __init__(self, epsilon: float) -> None:
        super().__init__()
        self.epsilon = epsilon
        self.knots = nn.Parameter(torch.zeros(1, 2, KNOTS))

    def forward(self, audio: Audio) -> Audio:
        return self.filtered(audio, self.knots)

    def filtered(self, audio: Audio, knots: Tensor) -> Audio:
        """`knots` are [1 or batch, 2, KNOTS]: the gains before they are bounded, and the phases."""
        samples = audio.waveform.shape[1]
        size = 1 << (samples + TAIL_SAMPLES).bit_length()
        knots = torch.stack([self.epsilon * knots[:, 0].tanh(), knots[:, 1]], dim=1)
        gains, phases = functional.interpolate(knots, size // 2 + 1, mode="linear", align_corners=True).unbind(1)
        response = torch.polar((gains / 2).exp(), phases)
        filtered = torch.fft.irfft(torch.fft.rfft(audio.waveform, size) * response, size)
        return audio.replaced(filtered[:, :samples] * audio.mask())


class FilterLineage(UniversalFilter):
    """An adversary for training. A PAD forgets a filter that it no longer meets, so past ones stay in play."""

    past: Tensor

    def __init__(self, epsilon: float, kept: int) -> None:
        super().__init__(epsilon)
        self.register_buffer("past", torch.zeros(kept, 2, KNOTS))

    @torch.no_grad()
    def succeed(self, rng: np.random.Generator) -> None:
        """Start again, from phases that wander at a random pace, or from none."""
        self.past.copy_(torch.cat([self.knots, self.past[:-1]]))
        phases = rng.normal(0, max(0, rng.uniform(-1, 1)) * WANDER, KNOTS).cumsum()
        self.knots.copy_(self.knots.new_tensor(np.stack([np.zeros(KNOTS), phases])))

    def any_of_them(self, audio: Audio) -> Audio:
        """Half of the clips pass the living filter, and each other one a past filter."""
        drawn = torch.randint(2 * len(self.past), (len(audio.waveform),), device=self.past.device)
        return self.filtered(audio, torch.cat([self.past, self.knots])[drawn.clamp(max=len(self.past))])
