"""Whether a clip is speech at all, in a band that is served. On anything else, the networks' scores would be chance.

Only the test for silence depends on the clip's level.
"""

import math
from collections.abc import Collection
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from ganba import SAMPLE_RATE
from ganba.audio.bands import TELEPHONE, WIDE
from ganba.features.clips import Audio
from ganba.features.frames import BINS, FFT_SAMPLES, HOP_SAMPLES
from ganba.features.speech import band_level, speech_range
from ganba.runtime.refusals import LARGEST_SAMPLE, MIN_SPEECH_SECONDS, Refusal

# Above hum and within the telephone band, so that telephone speech is still known as speech.
BAND_EDGES_HZ = (125, 313, 500, 750, 1063, 1438, 1875, 2375, 2938, 3500)
# A full-scale sine has 43 dB.
SILENCE_DB = -25.0
# Steady noise of any colour, however its level moves, has about 0.8 dB. Read speech has 3 to 8.
LEAST_SHAPE_CHANGE_DB = 1.5
SHAPE_FRAMES = 5
SHAPE_FLOOR = 1e-4
# A tone fills about 7 bins, and a sweep or a pair of tones under 20.
LEAST_BINS_FILLED = 22.0
FILLED_RANGE_DB = 35.0
_DB = 10 / math.log(10)


def refusals(audio: Audio, bands: Collection[str]) -> Tensor:
    """[batch]: the first `Refusal` that applies to each clip, for a bundle that serves these bands."""
    spectrogram, inside = audio.spectrogram.features, audio.spectrogram.mask() > 0
    level = band_level(spectrogram)
    least, loudest = speech_range(level, inside)
    active = ((level >= least) & inside).float()
    weights = active / active.sum(1, keepdim=True)
    steady = _shape_change(spectrogram.exp() @ _band_matrix(level.device), weights) < LEAST_SHAPE_CHANGE_DB
    tonal = (_bins_filled(spectrogram) * weights).sum(1) < LEAST_BINS_FILLED
    faults = {
        Refusal.NOT_FINITE: ~within(audio.waveform, LARGEST_SAMPLE),
        Refusal.SILENT: loudest[:, 0] < SILENCE_DB,
        Refusal.TOO_LITTLE_SPEECH: active.sum(1) < MIN_SPEECH_SECONDS * SAMPLE_RATE / HOP_SAMPLES,
        Refusal.NOT_SPEECH: steady | tonal,
    }
    faults |= {} if TELEPHONE in bands else {Refusal.TELEPHONE_BAND: audio.is_telephone}
    faults |= {} if WIDE in bands else {Refusal.WIDE_BAND: ~audio.is_telephone}
    codes = torch.zeros_like(audio.samples)
    for refusal, applies in reversed(faults.items()):
        codes = torch.where(applies, int(refusal), codes)
    return codes


def speech_seconds(audio: Audio) -> Tensor:
    return audio.speech.samples / SAMPLE_RATE


def within(values: Tensor, limit: float) -> Tensor:
    """[batch]: no value is NaN or beyond the limit. It counts, because ONNX Runtime's maxima may skip a NaN."""
    return (~(values.abs() < limit)).float().sum(1) == 0


def _shape_change(bands: Tensor, weights: Tensor) -> Tensor:
    """[batch]: how far, in dB, the spectrum's shape strays from its mean. Speech moves from sound to sound."""
    smooth = functional.avg_pool1d(bands.transpose(1, 2), SHAPE_FRAMES, 1, SHAPE_FRAMES // 2)
    shape = _DB * (smooth / smooth.sum(1, keepdim=True)).clamp(min=SHAPE_FLOOR).log()
    shape = shape - shape.mean(1, keepdim=True)
    weights = weights[:, None]
    return ((shape - (shape * weights).sum(2, keepdim=True)).abs() * weights).sum(2).mean(1)


def _bins_filled(spectrogram: Tensor) -> Tensor:
    """[batch, frames]: how many bins come near each frame's strongest."""
    above_hum = spectrogram[..., _bin(BAND_EDGES_HZ[0]) :]
    return (above_hum > above_hum.amax(2, keepdim=True) - FILLED_RANGE_DB / _DB).float().sum(2)


def _band_matrix(device: torch.device) -> Tensor:
    bins = torch.arange(BINS, device=device)
    return torch.stack([(bins >= _bin(low)) & (bins < _bin(high)) for low, high in pairwise(BAND_EDGES_HZ)], 1).float()


def _bin(hertz: int) -> int:
    return hertz * FFT_SAMPLES // SAMPLE_RATE
