"""Whether a clip is wide-band speech at all. The networks never saw anything else, so their scores would be chance."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ganba import SAMPLE_RATE
from ganba.features.spectrogram import FFT_SAMPLES, HOP_SAMPLES
from ganba.runtime.refusals import MIN_SPEECH_SECONDS, Refusal

LARGEST_SAMPLE = 1e6


def refusals(waveform: Tensor, spectrogram: Tensor) -> Tensor:
    """[batch]: the first `Refusal` that applies to each clip."""
    faults = {Refusal.NOT_FINITE: ~within(waveform, LARGEST_SAMPLE), Refusal.SILENT: spectrogram.amax((1, 2)) < -10}
    codes = torch.zeros(waveform.shape[0], dtype=torch.int64)
    for refusal, applies in reversed(faults.items()):
        codes = torch.where(applies, int(refusal), codes)
    return codes


def within(values: Tensor, limit: float) -> Tensor:
    """[batch]: no value is NaN or beyond the limit. It counts, because ONNX Runtime's maxima may skip a NaN."""
    return (~(values.abs() < limit)).float().sum(1) == 0
