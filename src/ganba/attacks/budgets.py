"""How much an attack may change a clip."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ganba.attacks.victim import Victim
from ganba.audio.pcm import FULL_SCALE
from ganba.features.clips import Audio, Reshaped
from ganba.features.frames import BINS, frame_count

BISECTIONS = 5
EPSILON_A_DECIBEL = math.log(10) / 10


class Budget:
    """This one allows anything, as the paper allows its generator."""

    # Whether its attacks change the spectrogram, and not the samples.
    is_on_gains = False

    def enforce(self, victim: Victim, original: Audio, attacked: Audio) -> Audio:
        return attacked


@dataclass(frozen=True)
class Box(Budget):
    """A limit on each of a clip's numbers. `size` is one for all clips, or [batch]."""

    size: float | Tensor

    def limits(self, audio: Audio) -> Tensor:
        """The limit of every number, shaped as the change is."""
        raise NotImplementedError

    def changed(self, audio: Audio, change: Tensor) -> Audio:
        raise NotImplementedError


class SampleBudget(Box):
    """Every sample stays within this share of its clip's RMS."""

    def limits(self, audio: Audio) -> Tensor:
        return (self.size * audio.rms())[:, None] * audio.mask()

    def changed(self, audio: Audio, change: Tensor) -> Audio:
        return audio.replaced(audio.waveform + change)

    def enforce(self, victim: Victim, original: Audio, attacked: Audio) -> Audio:
        # In whole levels, or rounding could overstep the budget by half of one.
        limits = (self.limits(original) * FULL_SCALE).floor() / FULL_SCALE
        return self.changed(original, (attacked.waveform - original.waveform).clamp(-limits, limits))


class GainBudget(Box):
    """The gain at every time and frequency stays within this much natural log power: the paper's ε. 1 is 4.3 dB.

    Frames overlap, so the spectrogram of the audio that those gains make can differ by more, chiefly in faint bins.
    """

    is_on_gains = True

    def limits(self, audio: Audio) -> Tensor:
        batch, samples = audio.waveform.shape
        return (self.size * audio.waveform.new_ones(batch))[:, None, None].expand(-1, frame_count(samples), BINS)

    def changed(self, audio: Audio, change: Tensor) -> Audio:
        return Reshaped(audio, change)

    def enforce(self, victim: Victim, original: Audio, attacked: Audio) -> Audio:
        assert isinstance(attacked, Reshaped)
        limits = self.limits(original)
        return Reshaped(original, attacked.gains.clamp(-limits, limits))


@dataclass(frozen=True)
class SpeakerBudget(Budget):
    """Gains are scaled down, where they must be, until the cosine of the embeddings before and after is this high."""

    least_cosine: float
    is_on_gains = True

    def enforce(self, victim: Victim, original: Audio, attacked: Audio) -> Audio:
        assert isinstance(attacked, Reshaped)
        before = victim.embed(original)
        allowed, refused = before.new_zeros(len(before)), before.new_ones(len(before))
        tried = refused
        for _ in range(1 + BISECTIONS):
            after = victim.embed(victim.received(attacked.scaled(tried)))
            kept = functional.cosine_similarity(before, after) >= self.least_cosine
            allowed, refused = torch.where(kept, tried, allowed), torch.where(kept, refused, tried)
            if bool((allowed == 1).all()):
                break
            tried = (allowed + refused) / 2
        return attacked.scaled(allowed)
