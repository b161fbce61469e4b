"""Putting a result where users look for it: the stage's folder, and an MLflow run."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from ganba.corpus.asvspoof import organisers_asv_scores
from ganba.evaluation.judge import judge, write_scores
from ganba.evaluation.results import Labels, Result, write_results
from ganba.evaluation.tandem import Changed, Tandem
from ganba.metrics.reading import read_asv_scores
from ganba.stages.job import Job
from ganba.tracking.figures import score_figure
from ganba.tracking.runs import Run


class Recorder:
    def __init__(self, job: Job, folder: Path) -> None:
        self.job, self.folder = job, folder
        self.results: list[Result] = []
        write_results(folder, [])

    def add(
        self, labels: Labels, tandem: Tandem, changed: Changed | None = None, params: Mapping[str, object] | None = None
    ) -> None:
        """Record a result in a run of its own."""
        with self.job.tracker.run(labels.name, labels.tags(), params or {}) as run:
            self.add_to(run, labels, tandem, changed)

    def add_to(self, run: Run, labels: Labels, tandem: Tandem, changed: Changed | None = None) -> None:
        params, root = self.job.params, self.job.workspace.root
        # The organisers' scores are of the original spoofs, so they say nothing about attacked ones.
        is_official = params.corpus.source == "asvspoof2019" and changed is None
        organisers = _organisers(root / params.corpus.path, params.scenario) if is_official else None
        result = judge(labels, tandem, changed, organisers_asv=organisers)
        write_scores(self.folder, labels, tandem, changed)
        self.results.append(result)
        write_results(self.folder, self.results)

        run.log(0, result.figures | {f"eer_method_{name}": value for name, value in result.eer_by_method.items()})
        before = tandem.score("eval", tandem.unchanged(changed.rows)) if changed else None
        run.figure("scores", score_figure(tandem.score("eval", changed), before, tandem.deployed_thresholds.pad))


@cache
def _organisers(corpus: Path, scenario: str) -> tuple[np.ndarray, ...] | None:
    path = organisers_asv_scores(corpus, scenario, "eval")
    if path is None:
        return None
    scores = read_asv_scores(path)
    return scores.target, scores.nontarget, scores.spoof
