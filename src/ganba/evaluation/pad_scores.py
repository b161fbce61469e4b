"""A neural PAD's scores on the held-out splits."""

import numpy as np
import torch

from ganba.corpus.corpus import Corpus
from ganba.evaluation.scoring import held_out_rows, over_clips, per_row, sample_rows
from ganba.metrics.curves import eer
from ganba.models.pad.detector import Pad

VALIDATION_CLIPS = 300


def score_held_out(pad: Pad, corpus: Corpus, device: torch.device) -> np.ndarray:
    rows = held_out_rows(corpus)
    return per_row(over_clips(pad.score, corpus.audio, rows, device, "scoring"), rows, corpus)


def dev_eer(pad: Pad, corpus: Corpus, device: torch.device) -> dict[str, float]:
    """A point for the training curve, from a sample of each class."""
    rows = corpus.rows("dev")
    classes = (sample_rows(rows[corpus.is_bonafide[rows] == label], VALIDATION_CLIPS // 2) for label in (True, False))
    return {"dev_eer_pad": eer(*(over_clips(pad.score, corpus.audio, part, device, "validating") for part in classes))}
