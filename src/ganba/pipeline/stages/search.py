"""Search α, β and ε for the attacks that get the most dev spoofs past the tandem."""

import json
from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from ganba.attacks.generator import Generator
from ganba.attacks.gradient import pgd
from ganba.evaluation.attacking import Perturb, attack_rows, by_generator, by_gradient, spoof_rows
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.systems import load_system
from ganba.tracking.runs import Run
from ganba.tracking.search import Report, Space, search
from ganba.training.white_box import train_generator

METRIC = "dev_false_accept_tandem"
PAPER_EPSILON = 1.0
EPSILON_RANGE = (0.1, 5.0)
GANBA_RANGES = {"alpha": (2.0, 1e6), "beta": (1e-4, 1.0)}


def run(workspace: Workspace, seed: str) -> None:
    with start_job(workspace, "search", seed) as job:
        params, system = job.params, load_system(job)
        rows = spoof_rows(job.corpus, "dev", params.search.spoofs)

        def false_accepts(perturb: Perturb) -> float:
            (changed,) = attack_rows(
                perturb, [(system.pad, system.verifier)], job.corpus, rows, job.device, "dev attack"
            )
            return system.tandem.score("dev", changed).accepted("spoof", system.tandem.equal_error_thresholds)

        def try_ganba(values: Mapping[str, float], tracked: Run, report: Report) -> float:
            settings = replace(params.ganba, alpha=values["alpha"], beta=values["beta"], steps=params.search.steps)
            rates, checks = [], count(1)

            def validate(generator: Generator) -> dict[str, float]:
                rates.append(false_accepts(by_generator(generator)))
                report(next(checks), rates[-1])
                return {METRIC: rates[-1]}

            trainer = replace(job.trainer("trial"), log=tracked.log)
            train_generator(system.pad, system.verifier, job.crops, settings, trainer, validate)
            return rates[-1]

        def try_epsilon(values: Mapping[str, float], tracked: Run, report: Report) -> float:
            job.trainer("trial").seeded()
            return false_accepts(by_gradient(pgd(values["epsilon"], params.search.pgd_steps), system.pad))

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
                replace(system.labels, threat="white-box", attack=space.name).tags(),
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
