"""The system under audit, and what it makes of changed clips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch

from ganba.attacks.waveform import Hear
from ganba.corpus.corpus import Corpus
from ganba.evaluation.attacking import change_size
from ganba.evaluation.results import Labels
from ganba.evaluation.tandem import Changed, Tandem
from ganba.features.clips import Audio, Clips, batch_positions, load_audio
from ganba.models.pad.detector import Pad

# From a batch and its corpus rows to one or more versions of it, as audio or as spectrograms.
Change = Callable[[Audio, np.ndarray], Sequence[Audio | Clips]]


class Access(IntEnum):
    """How far an attacker can reach into a PAD. Each level includes those before it."""

    SCORES = 0
    GRADIENTS = 1
    SPECTROGRAM = 2


@dataclass(frozen=True)
class Victim:
    """`hear` scores audio. `pad` is the network behind it, if it is one of ours and so can be given spectrograms."""

    labels: Labels
    tandem: Tandem
    hear: Hear
    pad: Pad | None = None
    has_gradients: bool = True

    @classmethod
    def of(cls, labels: Labels, tandem: Tandem, pad: Pad) -> "Victim":
        return cls(labels, tandem, lambda audio: pad.score(audio.spectrogram()), pad)

    @property
    def access(self) -> Access:
        return Access.SPECTROGRAM if self.pad else Access.GRADIENTS if self.has_gradients else Access.SCORES

    @property
    def corpus(self) -> Corpus:
        return self.tandem.corpus

    @property
    def device(self) -> torch.device:
        return self.tandem.verifier.centre.device

    @torch.no_grad()
    def measure(self, change: Change, rows: np.ndarray) -> list[Changed]:
        """An outcome per version. Sizes are RMS: in log power for spectrograms, and as a share for audio."""
        order, batches = [], []
        for positions in batch_positions(self.corpus.audio, rows, self.device, "attacking"):
            audio = load_audio(self.corpus.audio, rows[positions], self.device)
            order.append(positions)
            batches.append([self._outcome(audio, version) for version in change(audio, rows[positions])])
        restore = np.argsort(np.concatenate(order))
        tables = (np.concatenate(version)[restore] for version in zip(*batches, strict=True))
        return [Changed(rows, table[:, 0], table[:, 2:], table[:, 1]) for table in tables]

    def _outcome(self, original: Audio, version: Audio | Clips) -> np.ndarray:
        if isinstance(version, Audio):
            scores, clips = self.hear(version), version.spectrogram()
            sizes = original.replaced(version.waveform - original.waveform).rms() / original.rms().clamp(min=1e-9)
        else:
            assert self.pad is not None
            scores, clips, sizes = self.pad.score(version), version, change_size(original.spectrogram(), version)
        return torch.cat([scores[:, None], sizes[:, None], self.tandem.verifier.embed(clips)], dim=1).cpu().numpy()
