"""Putting a result where users look for it: the stage's folder, and an MLflow run."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ganba.evaluation.judge import judge, write_scores
from ganba.evaluation.results import Labels, Result, write_results
from ganba.evaluation.scoreboard import Changed, Scoreboard
from ganba.metrics.reading import AsvScores, read_asv_scores
from ganba.pipeline.job import Job
from ganba.pipeline.layout import ORGANISERS_SCORES
from ganba.tracking.figures import score_figure
from ganba.tracking.runs import Run


class Recorder:
    def __init__(self, job: Job, folder: Path) -> None:
        self.job, self.folder = job, folder
        self.results: list[Result] = []
        write_results(folder, [])

    def add(
        self,
        labels: Labels,
        board: Scoreboard,
        changed: Changed | None = None,
        params: Mapping[str, object] | None = None,
    ) -> None:
        """Record a result in a run of its own."""
        with self.job.tracker.run(labels.run_name, labels.tags(), params or {}) as run:
            self.add_to(run, labels, board, changed)

    def add_to(self, run: Run, labels: Labels, board: Scoreboard, changed: Changed | None = None) -> None:
        # The organisers' scores are of the original spoofs, so they say nothing about attacked ones.
        organisers = None if changed else _organisers(self.job.workspace.data("corpus", ORGANISERS_SCORES))
        result = judge(labels, board, changed, organisers_asv=organisers)
        write_scores(self.folder, labels, board, changed)
        self.results.append(result)
        write_results(self.folder, self.results)

        run.log(0, result.figures | {_metric_name(name): value for name, value in result.eer_by_method.items()})
        before = board.score("eval", board.unchanged(changed.rows)) if changed else None
        run.figure("scores", score_figure(board.score("eval", changed), before, board.deployed_thresholds.pad))


def _metric_name(method: str) -> str:
    """Users name their methods freely, and MLflow refuses most punctuation and long names."""
    return "eer_method_" + re.sub(r"[^\w -]", "_", method)[:200]


@cache
def _organisers(path: Path) -> AsvScores | None:
    return read_asv_scores(path) if path.exists() else None
