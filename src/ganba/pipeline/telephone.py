"""A workspace's corpus as it would arrive by telephone, and which bands it has of its own."""

import copy
from typing import Any, cast

import numpy as np

from ganba.audio.bands import TELEPHONE, WIDE, is_telephone
from ganba.corpus.corpus import Corpus
from ganba.corpus.rows import bonafide_rows, spoof_rows

BAND_CLIPS = 200
# A few stray clips must not open a band that dev is then too small to calibrate or audit.
LEAST_BAND_SHARE = 0.1
# Of each split. Its other spoofs are not scored in that band.
LEAST_SPOOFS, SPOOF_SHARE = 400, 0.25


def own_bands(corpus: Corpus) -> list[str]:
    """Those of its bona fide train speech, the more common first."""
    share = np.mean([is_telephone(corpus.audio[row]) for row in bonafide_rows(corpus, "train", BAND_CLIPS)])
    shares = {WIDE: 1 - share, TELEPHONE: share}
    return [band for band in sorted(shares, key=lambda band: -shares[band]) if shares[band] >= LEAST_BAND_SHARE]


def as_calls(corpus: Corpus) -> Corpus:
    # Here, as SciPy's filters take a second to import, and most stages make no call.
    from ganba.audio.telephone import Calls

    calls = copy.copy(corpus)
    calls.audio = cast(Any, Calls(corpus.audio, corpus.is_enrolment))
    return calls


def call_rows(corpus: Corpus, splits: tuple[str, ...] = ("dev", "eval")) -> np.ndarray:
    """The rows that are scored as calls. Enrolment is among them."""
    counts = {split: max(LEAST_SPOOFS, int(SPOOF_SHARE * len(corpus.rows(split)))) for split in splits}
    parts = [(bonafide_rows(corpus, split), spoof_rows(corpus, split, counts[split])) for split in splits]
    enrolment = np.flatnonzero(corpus.is_enrolment & np.isin(corpus.splits, splits))
    return np.sort(np.concatenate([enrolment, *(rows for part in parts for rows in part)]))
