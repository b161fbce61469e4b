"""Which part of a clip is speech. The PAD and the ASV both get just that, so nothing can be shown to only one."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ganba import SAMPLE_RATE
from ganba.features.frames import FFT_SAMPLES

# Above hum, and within the telephone band.
BAND = slice(200 * FFT_SAMPLES // SAMPLE_RATE, 3400 * FFT_SAMPLES // SAMPLE_RATE)
# A click is shorter than this.
SUSTAINED_FRAMES = 5
KEPT_AROUND_FRAMES = 10
# Speech lies within the first of these of its loudest part. Over steady noise that narrows, as far as the second.
WIDEST_RANGE_DB, NARROWEST_RANGE_DB, ABOVE_NOISE_DB = 32.0, 18.0, 6.0
_DB = 10 / math.log(10)
_FAR_DB = 1000.0


def band_level(spectrogram: Tensor) -> Tensor:
    """[batch, frames] in decibels."""
    return _DB * spectrogram[..., BAND].exp().sum(2).log()


def speech_range(level: Tensor, inside: Tensor) -> tuple[Tensor, Tensor]:
    """[batch, 1] each: the least and the greatest level of a clip's speech. `inside` is false in a batch's padding."""
    sustained = _sustained(level, inside)
    loudest = sustained.amax(1, keepdim=True)
    noise = torch.where(inside, _widened(sustained, SUSTAINED_FRAMES), _FAR_DB).amin(1, keepdim=True)
    return (noise + ABOVE_NOISE_DB).minimum(loudest - NARROWEST_RANGE_DB).maximum(loudest - WIDEST_RANGE_DB), loudest


def speech_frames(level: Tensor, inside: Tensor, least: Tensor) -> Tensor:
    """[batch, frames]: true within 0.1 s of speech."""
    return (_widened(_sustained(level, inside), KEPT_AROUND_FRAMES) >= least) & inside


def kept_first(kept: Tensor) -> Tensor:
    """[batch, frames]: the positions of the kept frames in their order, and then the others."""
    counted, positions = kept.long().cumsum(1), torch.arange(kept.shape[1], device=kept.device).expand_as(kept)
    # A stable sort, which ONNX lacks.
    places = torch.where(kept, counted - 1, counted[:, -1:] + positions - counted)
    return torch.zeros_like(places).scatter(1, places, positions)


def _sustained(level: Tensor, inside: Tensor) -> Tensor:
    """The level that each frame keeps up with its neighbours."""
    return torch.where(inside, -_widened(torch.where(inside, -level, -_FAR_DB), SUSTAINED_FRAMES // 2), -_FAR_DB)


def _widened(values: Tensor, reach: int) -> Tensor:
    return functional.max_pool1d(values[:, None], 2 * reach + 1, 1, reach)[:, 0]
