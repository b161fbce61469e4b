"""A batch of clips: as audio, which is what passes between the parts, and as frames of features."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ganba.audio.pcm import FULL_SCALE
from ganba.features.spectrogram import FFT_SAMPLES, HOP_SAMPLES, WINDOW_SAMPLES, frame_count, log_spectrogram


def length_mask(lengths: Tensor, longest: int) -> Tensor:
    """[batch, longest]: true inside each clip and false in its padding."""
    return torch.arange(longest, device=lengths.device) < lengths[:, None]


class Clips(NamedTuple):
    """`features` is [batch, frames, coefficients]. A clip's frames past its count in `frames` are padding."""

    features: Tensor
    frames: Tensor

    @classmethod
    def unpadded(cls, features: Tensor) -> "Clips":
        return cls(features, torch.full((features.shape[0],), features.shape[1], device=features.device))

    def replaced(self, features: Tensor) -> "Clips":
        return Clips(features, self.frames)

    def mask(self) -> Tensor:
        return length_mask(self.frames, self.features.shape[1]).to(self.features.dtype)


class Audio:
    """`waveform` is [batch, samples] at 16 kHz. Where `lengths` is given, a clip's samples past its own are zeros."""

    def __init__(self, waveform: Tensor, lengths: Tensor | None = None) -> None:
        self._waveform, self.lengths = waveform, lengths

    @property
    def waveform(self) -> Tensor:
        return self._waveform

    @property
    def samples(self) -> Tensor:
        batch, longest = self._waveform.shape
        return torch.full((batch,), longest, device=self._waveform.device) if self.lengths is None else self.lengths

    @cached_property
    def spectrogram(self) -> Clips:
        """Kept, so that the models that have this front end share it."""
        return Clips(log_spectrogram(self.waveform), frame_count(self.samples))

    def mask(self) -> Tensor:
        return length_mask(self.samples, self._waveform.shape[1])

    def rms(self) -> Tensor:
        return (self.waveform.square().sum(1) / self.samples).sqrt()

    def replaced(self, waveform: Tensor) -> "Audio":
        return Audio(waveform, self.lengths)

    def rounded(self) -> "Audio":
        """As a 16-bit file would hold it."""
        levels = (self.waveform * FULL_SCALE).round().clamp(-FULL_SCALE, FULL_SCALE - 1)
        return self.replaced(levels / FULL_SCALE * self.mask())

    def subset(self, positions: np.ndarray | slice) -> "Audio":
        return Audio(self.waveform[positions], None if self.lengths is None else self.lengths[positions])

    def unpadded(self) -> list[Tensor]:
        """The waveform in pieces that hold no padding."""
        if self.lengths is None:
            return [self.waveform]
        return [clip[None, :length] for clip, length in zip(self.waveform, self.lengths.tolist(), strict=True)]


class Reshaped(Audio):
    """Audio with `gains`, [batch, frames, 256] in log power, added to its spectrogram.

    This is the paper's view. A model with that front end reads the sum as it is, though no audio may have it. Any other
    model gets a waveform with the original's phases. Both are differentiable.
    """

    def __init__(self, original: Audio, gains: Tensor) -> None:
        super().__init__(original.waveform, original.lengths)
        self.original, self.gains = original, gains

    @cached_property
    def spectrogram(self) -> Clips:
        return self.original.spectrogram.replaced(self.original.spectrogram.features + self.gains)

    @cached_property
    def waveform(self) -> Tensor:
        """By weighted overlap-add of the change alone, so that no gain means no change."""
        original = self.original.waveform
        window = torch.hann_window(WINDOW_SAMPLES, device=original.device)
        inside = length_mask(frame_count(self.samples), self.gains.shape[1])[..., None]
        factors = (self.gains / 2).clamp(max=15).expm1() * inside
        # The spectrogram has no Nyquist bin, so that one follows its neighbour.
        factors = functional.pad(factors, (0, 1), mode="replicate")
        spectrum = torch.fft.rfft(original.unfold(1, WINDOW_SAMPLES, HOP_SAMPLES) * window, FFT_SAMPLES)
        change = torch.fft.irfft(spectrum * factors, FFT_SAMPLES)[..., :WINDOW_SAMPLES]

        def overlap_add(frames: Tensor) -> Tensor:
            size, width = (1, original.shape[1]), (1, WINDOW_SAMPLES)
            return functional.fold(frames.transpose(1, 2), size, width, stride=(1, HOP_SAMPLES))[:, 0, 0]

        # The clamp fades the change out at the ends, where the windows barely cover the clip.
        return original + overlap_add(change * window) / overlap_add(window.square() * inside).clamp(min=0.1)

    def scaled(self, factors: Tensor) -> "Reshaped":
        """With each clip's gains multiplied by its own factor."""
        return Reshaped(self.original, self.gains * factors[:, None, None])
