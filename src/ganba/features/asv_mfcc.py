"""The x-vector network's input, after Kaldi's VoxCeleb recipe, computed differentiably from the spectrogram."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.features.clips import Clips
from ganba.features.filter_banks import KALDI_BANDS, kaldi_dct, kaldi_mel

MEAN_WINDOW_FRAMES = 300


class AsvMfcc(nn.Module):
    """[batch, frames, 256] log power to [batch, frames, 24] cepstra, on Kaldi's 16-bit scale."""

    mel: Tensor
    dct: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mel", torch.from_numpy(kaldi_mel()), persistent=False)
        self.register_buffer("dct", torch.from_numpy(kaldi_dct()), persistent=False)

    def forward(self, spectrogram: Tensor) -> Tensor:
        # The cap keeps an unbounded attack finite.
        power = spectrogram.clamp(-40.0, 40.0).exp()
        # Sums of powers need more than bfloat16's three digits.
        with torch.autocast(power.device.type, enabled=False):
            return (power @ self.mel).log() @ self.dct


def take_frames(features: Tensor, positions: Tensor) -> Tensor:
    """Pick [batch, positions] frames from [batch, frames, coefficients]."""
    return features.gather(1, positions[..., None].expand(-1, -1, features.shape[2]))


def remove_sliding_mean(cepstra: Tensor, frames: Tensor) -> Tensor:
    """Subtract the mean of the 300 frames around each frame. At a clip's ends the window shifts to stay whole."""
    # Centring first keeps the running sum small enough for float32.
    mask = Clips(cepstra, frames).mask()[..., None]
    centred = cepstra - (cepstra * mask).sum(1, keepdim=True) / frames[:, None, None]
    sums = functional.pad(centred.cumsum(1), (0, 0, 1, 0))
    width = frames.clamp(max=MEAN_WINDOW_FRAMES)[:, None]
    first = (torch.arange(cepstra.shape[1], device=cepstra.device) - MEAN_WINDOW_FRAMES // 2).clamp(min=0)
    first = torch.minimum(first[None], frames[:, None] - width)
    return centred - (take_frames(sums, first + width) - take_frames(sums, first)) / width[..., None]


def voice_activity(cepstra: Tensor, frames: Tensor) -> Tensor:
    """[batch, frames]: 1 within two frames of one whose mean log mel energy passes Kaldi's threshold."""
    mask = Clips(cepstra, frames).mask()
    energy = cepstra[..., 0] / math.sqrt(KALDI_BANDS)
    threshold = 5.5 + 0.5 * (energy * mask).sum(1, keepdim=True) / frames[:, None]
    loud = (energy > threshold).to(mask.dtype) * mask
    return functional.max_pool1d(loud[:, None], 5, stride=1, padding=2)[:, 0] * mask
