"""Take the shortcuts out of the labelled train clips, by giving both classes the same spread of each cue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from ganba.audio.pcm import to_float32, to_int16
from ganba.corpus.ingest import Clip
from ganba.simulate.cues import LOWERED, cues_of, lowered
from ganba.simulate.shortcuts import cue_eer, shortcut_bound

Cues = Mapping[str, float]
SAMPLE_RATE_CUE, ALL_CUES = "sample rate", "all together"
FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True)
class Shortcuts:
    """Each cue's EER in percent, as recorded and as trained on. Below `bound` it is a shortcut."""

    before: dict[str, float]
    after: dict[str, float]
    bound: float


class Equaliser:
    """`cues` and `is_bonafide` have an entry per train clip. Only cues that are shortcuts are touched."""

    def __init__(self, cues: Sequence[Cues], is_bonafide: np.ndarray, enabled: bool) -> None:
        self.cues, self.is_bonafide = cues, is_bonafide
        self.before, self.bound = _eers(cues, is_bonafide), shortcut_bound(is_bonafide)
        self.targets = {
            cue: matched(np.array([own[cue] for own in cues]), is_bonafide)
            for cue in LOWERED
            if enabled and self.before[cue] < self.bound
        }

    def equalised(self, index: int, clip: Clip) -> Clip:
        targets = {cue: float(values[index]) for cue, values in self.targets.items()}
        return to_int16(lowered(to_float32(clip), self.cues[index], targets)) if targets else clip

    def shortcuts(self, cues_after: Sequence[Cues]) -> Shortcuts:
        return Shortcuts(self.before, _eers(cues_after, self.is_bonafide), self.bound)


def clip_cues(clip: Clip, sample_rate: int) -> Cues:
    return {SAMPLE_RATE_CUE: sample_rate, **cues_of(to_float32(clip))}


def matched(values: np.ndarray, is_bonafide: np.ndarray) -> np.ndarray:
    """Each value, or the other class's at the same rank if that is lower: the least lowering that makes them alike."""
    targets, order = values.copy(), np.random.default_rng(0).permutation(len(values))
    for label in (True, False):
        # Shuffled, so that ties are not broken by a table's order.
        own = order[is_bonafide[order] == label]
        ranks = (rankdata(values[own], "ordinal") - 0.5) / len(own)
        targets[own] = np.minimum(values[own], np.quantile(values[is_bonafide != label], ranks, method="hazen"))
    return targets


def _eers(cues: Sequence[Cues], is_bonafide: np.ndarray) -> dict[str, float]:
    table = np.array([list(own.values()) for own in cues])
    alone = {name: cue_eer(table[:, [column]], is_bonafide) for column, name in enumerate(cues[0])}
    return alone | {ALL_CUES: cue_eer(table, is_bonafide)}
