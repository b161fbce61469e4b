"""A bundle on a corpus, as it is shipped: with its own ASV, thresholds, bands and refusals."""

from collections.abc import Iterator

import numpy as np
import torch

from ganba.corpus.corpus import Corpus
from ganba.corpus.rows import per_row
from ganba.evaluation.measuring import verdicts
from ganba.evaluation.scoreboard import Scoreboard
from ganba.export.screening import refusals, speech_seconds
from ganba.export.tandem import Tandem, main_point
from ganba.features.batches import over_clips
from ganba.features.clips import Audio
from ganba.pipeline.telephone import as_calls, call_rows
from ganba.runtime.refusals import MIN_VERIFICATION_SECONDS


def shipped_boards(
    tandem: Tandem, corpus: Corpus, splits: tuple[str, ...], is_left_out: np.ndarray, device: torch.device
) -> Iterator[Scoreboard]:
    """On these splits as they are and then, if they are wide-band and the bundle serves both bands, as calls."""
    victim = tandem.to(device).victim

    def answers(audio: Audio) -> torch.Tensor:
        is_refused = (refusals(audio, tandem.points) > 0) | (speech_seconds(audio) < MIN_VERIFICATION_SECONDS)
        return torch.cat([is_refused[:, None], verdicts(victim, audio)], dim=1)

    def board_of(view: Corpus, rows: np.ndarray) -> Scoreboard:
        table = per_row(over_clips(answers, view.audio, rows, device, "scoring"), rows, view)
        board = Scoreboard(view, table[:, 1], tandem.verifier, tandem.back_end, table[:, 3:])
        board.is_refused, board.is_telephone, board.is_left_out = table[:, 0] > 0, table[:, 2] > 0, is_left_out
        board.adopt(main_point(tandem.points), victim.alignment)
        return board

    rows = np.flatnonzero(np.isin(corpus.splits, splits))
    yield (board := board_of(corpus, rows))
    if victim.alignment and board.is_telephone[rows].mean() < 0.5:
        yield board_of(as_calls(corpus), call_rows(corpus, splits))
