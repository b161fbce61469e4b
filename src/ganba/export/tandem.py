"""The deployed system as one module, from which every graph of a bundle is cut."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from ganba.evaluation.thresholds import Calibration
from ganba.export.screening import LARGEST_SAMPLE, refusals, within
from ganba.features.clips import Audio
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Detector
from ganba.runtime.refusals import Refusal

OUTPUTS = ("score", "pad_score", "asv_score", "embedding", "refusal")


class CalibratedPad(nn.Module):
    """[batch, samples] to [batch] log-likelihood ratios: `pad.onnx`, differentiable."""

    def __init__(self, pad: Detector, calibration: Calibration) -> None:
        super().__init__()
        self.pad, self.calibration = pad, calibration

    def forward(self, waveform: Tensor) -> Tensor:
        return self.calibration.apply(self.pad.score(Audio(waveform)))


class Tandem(nn.Module):
    def __init__(
        self, pad: Detector, calibration: Calibration, verifier: Verifier, back_end: str, asv_threshold: float
    ) -> None:
        super().__init__()
        self.pad, self.calibration, self.verifier, self.back_end = pad, calibration, verifier, back_end
        # Rounded as the graph holds them, so that a caller who compares scores reaches the graph's decision.
        self.pad_threshold = float(np.float32(calibration.apply(calibration.threshold)))
        self.asv_threshold = float(np.float32(asv_threshold))

    def forward(self, waveform: Tensor, voiceprint: Tensor) -> tuple[Tensor, ...]:
        """`OUTPUTS`. The first is the ASV's score, or −∞ if the clip is refused or either system rejects it."""
        audio = Audio(waveform)
        pad_score, embedding = self.calibration.apply(self.pad.score(audio)), self.verifier.embed(audio)
        asv_score = self.verifier.compare(self.back_end, voiceprint, embedding)
        refusal = refusals(waveform, audio.spectrogram.features)
        usable = (refusal == int(Refusal.NONE)) & within(voiceprint, LARGEST_SAMPLE) & (voiceprint.abs().sum(1) > 0)
        accepted = usable & (pad_score >= self.pad_threshold) & (asv_score >= self.asv_threshold)
        return torch.where(accepted, asv_score, -math.inf), pad_score, asv_score, embedding, refusal
