"""The deployed system as one module, from which every graph of a bundle is cut."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ganba.attacks.victim import Victim
from ganba.audio.bands import TELEPHONE, WIDE
from ganba.evaluation.thresholds import OperatingPoint
from ganba.export.screening import refusals, speech_seconds, within
from ganba.features.clips import Audio
from ganba.models.alignment import Alignment
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Detector
from ganba.runtime.refusals import LARGEST_SAMPLE, MIN_VERIFICATION_SECONDS, Refusal

OUTPUTS = ("score", "pad_score", "asv_score", "embedding", "refusal", "is_telephone", "speech_seconds")

# The operating point of each band that is served. Scores are given on the wide band's scale, if that is among them.
Points = Mapping[str, OperatingPoint]


def main_point(points: Points) -> OperatingPoint:
    return points.get(WIDE) or points[TELEPHONE]


def alignment_of(points: Points) -> Alignment | None:
    return points[TELEPHONE].alignment_to(points[WIDE]) if len(points) > 1 else None


class CalibratedPad(nn.Module):
    """[batch, samples] to [batch] log-likelihood ratios: `pad.onnx`, differentiable."""

    def __init__(self, pad: Detector, points: Points) -> None:
        super().__init__()
        self.pad, self.points = pad, points

    def forward(self, waveform: Tensor) -> Tensor:
        scores = Victim(self.pad, alignment=alignment_of(self.points)).score(Audio(waveform))
        return main_point(self.points).calibration.apply(scores)


class Tandem(nn.Module):
    def __init__(self, pad: Detector, verifier: Verifier, back_end: str, points: Points) -> None:
        super().__init__()
        self.pad, self.verifier, self.back_end, self.points = pad, verifier, back_end, points
        self.calibration = calibration = main_point(points).calibration
        # Rounded as the graph holds them, so that a caller who compares scores reaches the graph's decision.
        self.pad_threshold = float(np.float32(calibration.apply(calibration.threshold)))
        self.asv_threshold = float(np.float32(main_point(points).asv_threshold))

    @property
    def victim(self) -> Victim:
        return Victim(self.pad, self.verifier, self.back_end, audio_only=True, alignment=alignment_of(self.points))

    def forward(self, waveform: Tensor, voiceprint: Tensor) -> tuple[Tensor, ...]:
        """`OUTPUTS`. The first is the ASV's score, or −∞ if the clip is refused or either system rejects it."""
        audio, victim = Audio(waveform), self.victim
        pad_score, embedding = self.calibration.apply(victim.score(audio)), self.verifier.embed(audio)
        asv_score, refusal = victim.compare(voiceprint, embedding, audio), refusals(audio, self.points)
        usable = (refusal == int(Refusal.NONE)) & within(voiceprint, LARGEST_SAMPLE) & (voiceprint.abs().sum(1) > 0)
        usable = usable & ((seconds := speech_seconds(audio)) >= MIN_VERIFICATION_SECONDS)
        accepted = usable & (pad_score >= self.pad_threshold) & (asv_score >= self.asv_threshold)
        score = torch.where(accepted, asv_score, -math.inf)
        return score, pad_score, asv_score, embedding, refusal, audio.is_telephone, seconds
