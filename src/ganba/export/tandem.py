"""The deployed system as one module, from which every graph of a bundle is cut."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from ganba.evaluation.thresholds import Calibration
from ganba.export.gate import LARGEST_SAMPLE, refusals, within
from ganba.features.clips import Clips
from ganba.features.spectrogram import log_spectrogram
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Pad, WaveformPad
from ganba.runtime.refusals import Refusal

OUTPUTS = ("score", "pad_score", "asv_score", "embedding", "refusal")


class Tandem(nn.Module):
    def __init__(
        self, pad: Pad, calibration: Calibration, verifier: Verifier, back_end: str, asv_threshold: float
    ) -> None:
        super().__init__()
        self.pad = WaveformPad(pad, calibration.scale, calibration.offset)
        self.verifier, self.back_end = verifier, back_end
        # Rounded as the graph holds them, so that a caller who compares scores reaches the graph's decision.
        self.pad_threshold = float(np.float32(calibration.scale * calibration.threshold + calibration.offset))
        self.asv_threshold = float(np.float32(asv_threshold))

    def forward(self, waveform: Tensor, voiceprint: Tensor) -> tuple[Tensor, ...]:
        """`OUTPUTS`. The first is the ASV's score, or −∞ unless the gate, the PAD and the ASV all accept."""
        clips = Clips.unpadded(log_spectrogram(waveform))
        pad_score, embedding = self.pad.score(clips), self.verifier.embed(clips)
        asv_score = self.verifier.compare(self.back_end, voiceprint, embedding)
        refusal = refusals(waveform, clips.features)
        usable = (refusal == int(Refusal.NONE)) & within(voiceprint, LARGEST_SAMPLE) & (voiceprint.abs().sum(1) > 0)
        accepted = usable & (pad_score >= self.pad_threshold) & (asv_score >= self.asv_threshold)
        return torch.where(accepted, asv_score, -math.inf), pad_score, asv_score, embedding, refusal
