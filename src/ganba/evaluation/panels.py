"""Setting the members of a panel on one scale."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ganba.evaluation.scoreboard import Scoreboard
from ganba.evaluation.thresholds import Calibration
from ganba.models.pad.detector import Detector
from ganba.models.pad.panel import Panel

# Of dev's bona fide clips. The members' misses add up, so each gets an equal part.
MOST_CORPUS_MISSES, MOST_LABELLED_MISSES = 0.06, 0.15


def seat_panel(pads: Sequence[Detector], boards: Sequence[Scoreboard]) -> tuple[Panel, Scoreboard]:
    """The first PAD is the hardened one. The panel accepts exactly what every member accepts."""
    panel, first = Panel(pads), boards[0]
    members = [_calibration(board, board is first, len(boards)) for board in boards]
    panel.scales.copy_(torch.tensor([member.scale for member in members]))
    panel.thresholds.copy_(torch.tensor([member.threshold for member in members]))
    scores = panel.combined(torch.from_numpy(np.stack([board.pad_scores for board in boards], axis=1))).numpy()
    board = Scoreboard(first.corpus, scores, first.verifier, first.back_end, first.embeddings)
    board.calibration = replace(board.calibration, threshold=0.0)
    return panel.eval(), board


def _calibration(board: Scoreboard, is_hardened: bool, members: int) -> Calibration:
    dev = board.score("dev")
    sources = board.corpus.sources[dev.rows]
    # Neural and labelled spoofs are its companions' job. Counted against it, they would turn genuine users away.
    own = ~dev.is_bonafide & (sources == "")
    calibration = Calibration.fit(dev.bonafide, dev.pad[own] if is_hardened and own.any() else dev.spoof)
    if board.strict_threshold:
        calibration = calibration.for_adversaries(dev.bonafide)
    affordable = [
        np.quantile(
            dev.pad[dev.is_bonafide & (sources == source)],
            (MOST_LABELLED_MISSES if source else MOST_CORPUS_MISSES) / members,
            method="lower",
        )
        for source in np.unique(sources[dev.is_bonafide])
    ]
    return replace(calibration, threshold=float(min(calibration.threshold, *affordable)))
