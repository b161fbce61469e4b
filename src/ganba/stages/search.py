"""Search α, β and ε for the attacks that get the most dev spoofs past the tandem."""

import json
from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from ganba.attacks.attack import Attack, Transform
from ganba.attacks.budgets import GainBudget
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import pgd
from ganba.corpus.rows import spoof_rows
from ganba.evaluation.measuring import measure
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.subjects import load_subject
from ganba.tracking.runs import Run
from ganba.tracking.search import Report, Space, search
from ganba.training.generators import train_generator

METRIC = "dev_false_accept_tandem"
PAPER_EPSILON = 1.0
EPSILON_RANGE = (0.1, 5.0)
GANBA_RANGES = {"alpha": (2.0, 1e6), "beta": (1e-4, 1.0)}


def run(workspace: Workspace, seed: str) -> None:
    with start_job(workspace, "search", seed) as job:
        params, subject = job.params, load_subject(job)
        rows = spoof_rows(job.corpus, "dev", params.search.spoofs)

        def false_accepts(attack: Attack) -> float:
            (changed,) = measure(attack, subject.victim, job.corpus, rows)
            return subject.board.score("dev", changed).accepted("spoof", subject.board.equal_error_thresholds)

        def try_ganba(values: Mapping[str, float], tracked: Run, report: Report) -> float:
            settings = replace(params.ganba, alpha=values["alpha"], beta=values["beta"], steps=params.search.steps)
            rates, checks = [], count(1)

            def validate(generator: Generator) -> dict[str, float]:
                rates.append(false_accepts(Transform(generator)))
                report(next(checks), rates[-1])
                return {METRIC: rates[-1]}

            trainer = replace(job.trainer("trial"), log=tracked.log)
            train_generator(subject.victim, job.crops, settings, trainer, validate)
            return rates[-1]

        def try_epsilon(values: Mapping[str, float], tracked: Run, report: Report) -> float:
            job.trainer("trial").seeded()
            return false_accepts(pgd(GainBudget(values["epsilon"]), params.search.pgd_steps))

        ganba = Space("ganba", METRIC, True, GANBA_RANGES, {"alpha": params.ganba.alpha, "beta": params.ganba.beta})
        epsilon = Space("pgd", METRIC, True, {"epsilon": EPSILON_RANGE}, {"epsilon": PAPER_EPSILON})
        if job.processes.is_first:
            # The store must exist before several workers write to it.
            _ = job.tracker
        job.processes.wait()
        studies = [
            search(
                space,
                objective,
                trials,
                job.seed,
                job.tracker,
                replace(subject.labels, threat="white-box", attack=space.name).tags(),
                job.scratch / f"{space.name}.journal",
                job.processes,
            )
            for space, objective, trials in (
                (ganba, try_ganba, params.search.ganba_trials),
                (epsilon, try_epsilon, params.search.epsilon_trials),
            )
        ]
        if job.processes.is_first:
            with workspace.writing(job.results("search")) as folder:
                for study in studies:
                    study.save(folder)
                best = {name: value for study in studies for name, value in study.best.items()}
                (folder / "winners.json").write_text(json.dumps(best), encoding="utf-8")
