"""Fitting a panel's two votes on dev."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ganba.classical.fusion import ScoreFusion
from ganba.evaluation.scoreboard import Scoreboard
from ganba.evaluation.thresholds import LEAST_SCALE, Calibration
from ganba.metrics.curves import eer_threshold
from ganba.models.pad.panel import Panel

# Of dev's bona fide clips, for each vote.
MOST_CORPUS_MISSES, MOST_LABELLED_MISSES = 0.02, 0.1


def seat_panel(panel: Panel, boards: Sequence[Scoreboard], is_telephone: bool = False) -> Scoreboard:
    """From each member's board, for both bands or then for the telephone's. It accepts what both votes accept."""
    first, scores = boards[0], np.stack([board.pad_scores for board in boards], axis=1)
    rows = (rows := first.corpus.rows("dev"))[~np.isnan(scores[rows]).any(1)]
    dev, is_bonafide, sources = scores[rows], first.corpus.is_bonafide[rows], first.corpus.sources[rows]

    def offset(weights: np.ndarray, threshold: float) -> float:
        """Which puts a vote's threshold at 0, lowered as far as its misses require."""
        votes = dev @ weights
        for source in np.unique(sources[is_bonafide]):
            most = MOST_LABELLED_MISSES if source else MOST_CORPUS_MISSES
            threshold = min(threshold, np.quantile(votes[is_bonafide & (sources == source)], most, method="lower"))
        return -threshold

    # Neural and labelled spoofs are its companions' job. Counted against it, they would turn genuine users away.
    own = ~is_bonafide & (sources == "")
    hardened = Calibration.fit(dev[is_bonafide, 0], dev[own if own.any() else ~is_bonafide, 0])
    hardened = hardened.for_adversaries(dev[is_bonafide, 0]) if first.strict_threshold else hardened
    veto = np.eye(len(boards))[0] * hardened.scale
    # A member no better than chance must not have its scores turned round.
    summed = np.maximum(ScoreFusion.fit(dev, is_bonafide).weights, LEAST_SCALE)
    even = Calibration.fit(dev[is_bonafide] @ summed, dev[~is_bonafide] @ summed).threshold
    # The simulator's many easy spoofs must not make it lenient on the user's own.
    for source in set(sources[is_bonafide]) & set(sources[~is_bonafide]) - {""}:
        even = max(even, eer_threshold(*(dev[(sources == source) & of] @ summed for of in (is_bonafide, ~is_bonafide))))

    bands = slice(int(is_telephone), None)
    panel.weights[bands] = torch.tensor(np.stack([veto, summed]))
    panel.offsets[bands] = torch.tensor([offset(veto, hardened.scale * hardened.threshold), offset(summed, even)])
    combined = panel.votes(torch.from_numpy(scores).to(panel.weights), torch.tensor([is_telephone])).amin(1)
    board = Scoreboard(first.corpus, combined.cpu().numpy(), first.verifier, first.back_end, first.embeddings)
    board.calibration = replace(board.calibration, threshold=0.0)
    return board
