"""Random crops of stored clips."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ganba.corpus.corpus import Corpus
from ganba.corpus.store import PackedStore
from ganba.errors import InputError
from ganba.features.clips import to_waveform
from ganba.features.spectrogram import log_spectrogram, sample_count

GAIN_DECIBELS = 6.0


def crop(clips: Iterable[np.ndarray], length: int, rng: np.random.Generator) -> Tensor:
    """Stack a random stretch of each clip along its first axis. Short clips repeat."""
    crops = []
    for clip in clips:
        if len(clip) < length:
            crops.append(clip[np.arange(length) % len(clip)])
        else:
            start = rng.integers(len(clip) - length + 1)
            crops.append(clip[start : start + length])
    return torch.from_numpy(np.stack(crops))


@dataclass(frozen=True)
class TrainCrops:
    """Spectrogram crops of the train split, the only one that networks are fitted on."""

    corpus: Corpus
    bonafide: np.ndarray
    spoofs: np.ndarray
    device: torch.device

    @classmethod
    def of(cls, corpus: Corpus, device: torch.device) -> "TrainCrops":
        rows = corpus.rows("train")
        bonafide, spoofs = rows[corpus.is_bonafide[rows]], rows[~corpus.is_bonafide[rows]]
        if not len(bonafide) or not len(spoofs):
            raise InputError("The train split needs both bona fide and spoofed clips. Check its protocol.")
        return cls(corpus, bonafide, spoofs, device)

    def waveforms(
        self, rows: np.ndarray, frames: int, rng: np.random.Generator, versions: Sequence[PackedStore] = ()
    ) -> Tensor:
        """[rows, samples], each at a random gain. `versions` hold other renderings of the rows to choose among."""
        stores = [self.corpus.audio, *versions]
        clips = (stores[rng.integers(len(stores)) if versions else 0][row] for row in rows)
        samples = crop(clips, sample_count(frames), rng)
        gains = torch.tensor(10 ** (rng.uniform(-1, 1, (len(rows), 1)) * GAIN_DECIBELS / 20), dtype=torch.float32)
        return to_waveform(samples.to(self.device)) * gains.to(self.device)

    def spectrograms(self, rows: np.ndarray, frames: int, rng: np.random.Generator) -> Tensor:
        """[rows, frames, 256]."""
        return log_spectrogram(self.waveforms(rows, frames, rng))
