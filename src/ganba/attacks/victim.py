"""A system as its attacker knows it."""

from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor

from ganba.features.clips import Audio, Reshaped
from ganba.models.alignment import Alignment
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Detector

# How sharply the joint margin follows the lower of the two.
JOINT_SHARPNESS = 10.0


class Access(IntEnum):
    """How far an attacker can reach. Each level includes those before it."""

    SCORES = 0
    PAD_GRADIENTS = 1
    ALL_GRADIENTS = 2


@dataclass(frozen=True)
class Bar:
    """What one of the two systems' scores must reach, and their scale."""

    threshold: float = 0.0
    spread: float = 1.0

    def margin(self, scores: Tensor) -> Tensor:
        return (scores - self.threshold) / self.spread


@dataclass(frozen=True)
class Victim:
    """With `audio_only`, it takes no spectrogram even where its PAD could, as a deployed system takes none."""

    pad: Detector
    verifier: Verifier | None = None
    back_end: str = "cosine"
    pad_bar: Bar = Bar()
    asv_bar: Bar = Bar()
    audio_only: bool = False
    alignment: Alignment | None = None
    # In training, its PAD judges crops of one window as they are.
    on_crops: bool = False

    @property
    def access(self) -> Access:
        if not self.pad.has_gradients:
            return Access.SCORES
        return Access.ALL_GRADIENTS if self.verifier and self.verifier.embedder.has_gradients else Access.PAD_GRADIENTS

    @property
    def takes_spectrograms(self) -> bool:
        return self.pad.takes_spectrograms and not self.audio_only

    def heard(self, audio: Audio) -> Audio:
        """Differentiably, what reaches both of its models."""
        return audio if self.takes_spectrograms or not isinstance(audio, Reshaped) else audio.replaced(audio.waveform)

    def received(self, audio: Audio) -> Audio:
        """What it is really given: 16-bit audio, or a spectrogram where it takes one."""
        return audio if self.takes_spectrograms and isinstance(audio, Reshaped) else audio.rounded()

    def embed(self, audio: Audio) -> Tensor:
        assert self.verifier is not None
        return self.verifier.embed(self.heard(audio))

    def score(self, audio: Audio) -> Tensor:
        return self._aligned(self.pad.score(audio), audio)

    def lead(self, audio: Audio) -> Tensor:
        return self.pad.margin(audio) if self.on_crops else self._aligned(self.pad.lead(audio), audio)

    def compare(self, voiceprints: Tensor, embeddings: Tensor, audio: Audio) -> Tensor:
        assert self.verifier is not None
        scores = self.verifier.compare(self.back_end, voiceprints, embeddings)
        return self.alignment.asv(scores, audio.is_telephone) if self.alignment else scores

    def _aligned(self, scores: Tensor, audio: Audio) -> Tensor:
        return self.alignment.pad(scores, audio.is_telephone) if self.alignment else scores

    def goal(self, audio: Audio, claims: Tensor | None = None) -> Tensor:
        """What an attack raises: the PAD's score or, given voiceprints, whichever system is nearer to rejecting."""
        audio = self.heard(audio)
        scores = self.lead(audio)
        if claims is None or self.verifier is None:
            return scores
        asv_scores = self.compare(claims, self.verifier.embed(audio), audio)
        margins = torch.stack([self.pad_bar.margin(scores), self.asv_bar.margin(asv_scores)])
        return -(-JOINT_SHARPNESS * margins).logsumexp(0)
