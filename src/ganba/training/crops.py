"""Random crops of stored clips."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ganba.corpus.corpus import Corpus
from ganba.corpus.rows import bonafide_rows, spoof_rows
from ganba.corpus.store import PackedStore
from ganba.errors import InputError
from ganba.features.batches import to_waveform
from ganba.features.clips import Audio

GAIN_DECIBELS = 6.0
# A pause looks the same in both classes, and holds no speaker.
QUIET_SHARE, TRIES, LEVEL_STRIDE = 0.4, 3, 37


def crop(clips: Iterable[np.ndarray], length: int, rng: np.random.Generator) -> Tensor:
    """Stack a random stretch of each 16-bit clip, with sound in it if a few tries find one. Short clips repeat."""
    crops = []
    for clip in clips:
        if len(clip) < length:
            crops.append(clip[np.arange(length) % len(clip)])
        else:
            least = QUIET_SHARE * np.abs(clip[::LEVEL_STRIDE]).mean()
            for start in rng.integers(len(clip) - length + 1, size=TRIES):
                if np.abs(clip[start : start + length : LEVEL_STRIDE]).mean() >= least:
                    break
            crops.append(clip[start : start + length])
    return torch.from_numpy(np.stack(crops))


@dataclass(frozen=True)
class Pool:
    """Clips of one class. `versions` hold different renderings of the same `rows`."""

    versions: Sequence[PackedStore]
    rows: np.ndarray
    weight: float


def draw_clips(pools: Sequence[Pool], count: int, rng: np.random.Generator) -> list[np.ndarray]:
    weights = np.array([pool.weight for pool in pools])
    chosen = (pools[index] for index in rng.choice(len(pools), count, p=weights / weights.sum()))
    return [pool.versions[rng.integers(len(pool.versions))][rng.choice(pool.rows)] for pool in chosen]


@dataclass(frozen=True)
class TrainCrops:
    """Crops of the train split, the only one that networks are fitted on."""

    corpus: Corpus
    bonafide: np.ndarray
    spoofs: np.ndarray
    device: torch.device

    @classmethod
    def of(cls, corpus: Corpus, device: torch.device) -> "TrainCrops":
        bonafide, spoofs = bonafide_rows(corpus, "train"), spoof_rows(corpus, "train")
        if not len(bonafide) or not len(spoofs):
            raise InputError("The train split needs both bona fide and spoofed clips. Check its protocol.")
        return cls(corpus, bonafide, spoofs, device)

    def crops(self, rows: np.ndarray, samples: int, rng: np.random.Generator) -> Audio:
        return self.crops_of((self.corpus.audio[row] for row in rows), samples, rng)

    def crops_of(self, clips: Iterable[np.ndarray], samples: int, rng: np.random.Generator) -> Audio:
        """Each at a random gain."""
        levels = crop(clips, samples, rng)
        gains = torch.tensor(10 ** (rng.uniform(-1, 1, (len(levels), 1)) * GAIN_DECIBELS / 20), dtype=torch.float32)
        return Audio(to_waveform(levels.to(self.device)) * gains.to(self.device))
