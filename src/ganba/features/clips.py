"""A batch of clips: as audio, which is what passes between the parts, and as frames of features."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ganba.audio.bands import has_cliff
from ganba.audio.pcm import FULL_SCALE
from ganba.features.frames import FFT_SAMPLES, HOP_SAMPLES, WINDOW_SAMPLES, frame_count
from ganba.features.spectrogram import log_spectrogram, overlap_add
from ganba.features.speech import band_level, kept_first, speech_frames, speech_range

# Speech is scaled until its loudest frames have this level, near −20 dBFS. Only a click then passes full scale.
SPEECH_LEVEL_DB = 23.0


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

    @cached_property
    def analysis(self) -> tuple[Tensor, Tensor]:
        """[batch, frames, 257, 2] spectra, and how well their windows cover each sample: what `Reshaped` reuses."""
        waveform, window = self.waveform, torch.hann_window(WINDOW_SAMPLES, device=self.waveform.device)
        windows = window * length_mask(frame_count(self.samples), frame_count(waveform.shape[1]))[..., None]
        spectrum = torch.fft.rfft(waveform.unfold(1, WINDOW_SAMPLES, HOP_SAMPLES) * windows, FFT_SAMPLES)
        # The clamp fades a change out at the ends, where the windows barely cover the clip.
        return torch.view_as_real(spectrum), overlap_add(windows.square(), waveform.shape[1]).clamp(min=0.1)

    @cached_property
    def is_telephone(self) -> Tensor:
        clips = self.spectrogram
        return has_cliff((clips.features.detach().exp() * clips.mask()[..., None]).sum(1))

    @cached_property
    def speech(self) -> "Audio":
        """Without its offset, its clicks' peaks and the middle of its pauses, at one level."""
        order, frames, gain = self._speech_plan
        samples = self.samples - HOP_SAMPLES * (frame_count(self.samples) - frames)
        # Elsewhere a length that depends on the data would stall a GPU, or could not be exported.
        is_cut = self.waveform.device.type == "cpu" and not torch.onnx.is_in_onnx_export()
        batch, longest = self.waveform.shape
        hops = functional.pad(self.waveform, (0, HOP_SAMPLES))[:, : (longest // HOP_SAMPLES + 1) * HOP_SAMPLES]
        count, width = hops.shape[1] // HOP_SAMPLES, int(samples.max()) if is_cut else longest
        # The last frame brings all of its samples, and each other one hop.
        places = torch.arange(width // HOP_SAMPLES + 1, device=samples.device)
        frame = places[None].minimum(frames[:, None] - 1)
        sources = (order.gather(1, frame) + places - frame).clamp(max=count - 1)
        sources = sources + count * torch.arange(batch, device=samples.device)[:, None]
        kept = hops.reshape(-1, HOP_SAMPLES).index_select(0, sources.flatten()).reshape(batch, -1)[:, :width]
        levelled = (kept - (self.waveform.sum(1) / self.samples)[:, None]) * gain[:, None]
        return Audio(levelled.clamp(-1, 1) * length_mask(samples, width), samples)

    @cached_property
    def _speech_plan(self) -> tuple[Tensor, Tensor, Tensor]:
        """The frames with those of speech first, how many those are, and their gain."""
        # Detached, and not under `no_grad`, which would keep a spectrogram without gradients for the next model.
        level, inside = band_level(self.spectrogram.features.detach()), self.spectrogram.mask() > 0
        least, loudest = speech_range(level, inside)
        kept = speech_frames(level, inside, least)
        return kept_first(kept), kept.sum(1), 10 ** ((SPEECH_LEVEL_DB - loudest[:, 0]) / 20)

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

    def subset(self, positions: np.ndarray | Tensor | slice) -> "Audio":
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
    def speech(self) -> "Reshaped":
        speech = self.original.speech
        order = self.original._speech_plan[0][:, : frame_count(speech.waveform.shape[1]), None]
        return Reshaped(speech, self.gains.gather(1, order.expand(-1, -1, self.gains.shape[2])))

    @cached_property
    def waveform(self) -> Tensor:
        """By weighted overlap-add of the change alone, so that no gain means no change."""
        original, window = self.original.waveform, torch.hann_window(WINDOW_SAMPLES, device=self.gains.device)
        spectrum, coverage = self.original.analysis
        factors = (self.gains / 2).clamp(max=15).expm1()
        # The spectrogram has no Nyquist bin, so that one follows its neighbour.
        factors = torch.cat([factors, factors[..., -1:]], dim=2)
        change = torch.fft.irfft(torch.view_as_complex(spectrum * factors[..., None]), FFT_SAMPLES)
        return original + overlap_add(change[..., :WINDOW_SAMPLES] * window, original.shape[1]) / coverage

    def scaled(self, factors: Tensor) -> "Reshaped":
        """With each clip's gains multiplied by its own factor."""
        return Reshaped(self.original, self.gains * factors[:, None, None])
