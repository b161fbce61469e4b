"""Scoring verification trials from embeddings, so that no clip is run once per trial."""

import numpy as np
import torch

from ganba.corpus.corpus import Trials
from ganba.models.asv.verifier import Verifier

TRIALS_PER_BATCH = 8192


def voiceprints(trials: Trials, embeddings: np.ndarray) -> np.ndarray:
    return np.array([embeddings[rows].mean(0) for rows in trials.enrolment])


@torch.no_grad()
def compare(
    verifier: Verifier, back_end: str, enrolled: np.ndarray, models: np.ndarray, tests: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Score `enrolled[models[i]]` against `tests[rows[i]]`."""
    scores = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), TRIALS_PER_BATCH):
        part = slice(start, start + TRIALS_PER_BATCH)
        pair = (
            torch.from_numpy(side).to(verifier.centre.device) for side in (enrolled[models[part]], tests[rows[part]])
        )
        scores[part] = verifier.compare(back_end, *pair).cpu().numpy()
    return scores
