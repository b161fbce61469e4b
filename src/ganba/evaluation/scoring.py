"""Running networks over whole clips, in float32."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ganba.corpus.corpus import Corpus
from ganba.features.clips import Clips, ClipSource, clip_batches


@torch.no_grad()
def over_clips(
    function: Callable[[Clips], Tensor], store: ClipSource, rows: np.ndarray, device: torch.device, description: str
) -> np.ndarray:
    """The function's result for each row, in the order of `rows`."""
    results = np.empty(0, np.float32)
    for positions, clips in clip_batches(store, rows, device, description):
        values = function(clips).cpu().numpy()
        if not len(results):
            results = np.empty((len(rows), *values.shape[1:]), np.float32)
        results[positions] = values
    return results


def held_out_rows(corpus: Corpus, with_enrolment: bool = False) -> np.ndarray:
    return np.flatnonzero((corpus.splits != "train") & (with_enrolment | ~corpus.is_enrolment))


def per_row(values: np.ndarray, rows: np.ndarray, corpus: Corpus) -> np.ndarray:
    """Spread values over the whole manifest, so that a row number finds them. Other rows are NaN."""
    spread = np.full((len(corpus), *values.shape[1:]), np.nan, np.float32)
    spread[rows] = values
    return spread


def sample_rows(rows: np.ndarray, count: int | None) -> np.ndarray:
    """A fixed subset, the same for every seed and system. `None` keeps all."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:count])
