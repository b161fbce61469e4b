"""How unlike two recordings of one person can be. Enrolment refuses those that are more unlike."""

import numpy as np

from ganba.evaluation.scoreboard import Scoreboard
from ganba.evaluation.trials import compare

REFUSED_SHARE = 0.01
MOST_CLIPS = 400


def lowest_same_speaker(board: Scoreboard) -> float:
    """From dev's pairs of single clips, which score lower than a clip does against a whole voiceprint."""
    corpus = board.corpus
    rows = np.flatnonzero((corpus.splits == "dev") & corpus.is_bonafide & (corpus.speakers != ""))[:MOST_CLIPS]
    first, second = (rows[side] for side in np.triu_indices(len(rows), 1))
    same = corpus.speakers[first] == corpus.speakers[second]
    scores = compare(board.verifier, board.back_end, board.embeddings, first[same], board.embeddings, second[same])
    # What verification would accept is never too unlike.
    return float(min(board.deployed_thresholds.asv, np.quantile(scores, REFUSED_SHARE) if len(scores) else np.inf))
