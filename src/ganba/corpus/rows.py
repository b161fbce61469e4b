"""Choosing rows of a corpus, and keeping a value for each."""

import numpy as np

from ganba.corpus.corpus import Corpus


def sample_rows(rows: np.ndarray, count: int | None) -> np.ndarray:
    """A fixed subset, the same for every seed and system. `None` keeps all."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:count])


def bonafide_rows(corpus: Corpus, split: str, count: int | None = None) -> np.ndarray:
    rows = corpus.rows(split)
    return _sample_with_trials(corpus, rows[corpus.is_bonafide[rows]], count)


def spoof_rows(corpus: Corpus, split: str, count: int | None = None) -> np.ndarray:
    rows = corpus.rows(split)
    return _sample_with_trials(corpus, rows[~corpus.is_bonafide[rows]], count)


def _sample_with_trials(corpus: Corpus, rows: np.ndarray, count: int | None) -> np.ndarray:
    """The tandem is judged on speaker trials alone, so rows that are in none yield half of a sample to the others."""
    if count is None or count >= len(rows):
        return rows
    pad_only, in_trials = rows[corpus.is_pad_only[rows]], rows[~corpus.is_pad_only[rows]]
    others = max(min(count * len(pad_only) // len(rows), count // 2), count - len(in_trials))
    return np.union1d(sample_rows(in_trials, count - others), sample_rows(pad_only, others))


def held_out_rows(corpus: Corpus, with_enrolment: bool = False) -> np.ndarray:
    return np.flatnonzero((corpus.splits != "train") & (with_enrolment | ~corpus.is_enrolment))


def per_row(values: np.ndarray, rows: np.ndarray, corpus: Corpus) -> np.ndarray:
    """Spread values over the whole manifest, so that a row number finds them. Other rows are NaN."""
    spread = np.full((len(corpus), *values.shape[1:]), np.nan, np.float32)
    spread[rows] = values
    return spread
