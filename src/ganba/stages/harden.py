"""Harden the PAD with each of the listed defences."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from ganba.attacks.budgets import GainBudget
from ganba.attacks.gradient import pgd
from ganba.corpus.rows import bonafide_rows, spoof_rows
from ganba.defences import DEFENCES
from ganba.evaluation.measuring import measure
from ganba.evaluation.results import REFERENCE_EPSILON, SEARCHED
from ganba.features.batches import over_clips
from ganba.metrics.curves import eer
from ganba.pipeline.hardening import defence_inputs, starting_pad
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.pools import robust_pools
from ganba.pipeline.speakers import speaker_data, store_verifier
from ganba.pipeline.subjects import load_subject, search_winners, store_pad
from ganba.tracking.runs import Run
from ganba.tracking.search import Report, Space, Study, search
from ganba.training.black_box import Student
from ganba.training.defences import Hardening, harden
from ganba.training.pad import VALIDATION_CLIPS, dev_eer
from ganba.training.robust import train_robust


def run(workspace: Workspace, seed: str) -> None:
    with start_job(workspace, "harden", seed) as job, job.writing(job.models("defences")) as folder:
        for name in job.params.all_defences:
            train = _adaptive if DEFENCES[name].is_adaptive else _from_trained
            job.part(folder / name, *defence_inputs(job, name), partial(train, job, name))


def _adaptive(job: Job, name: str, folder: Path) -> None:
    settings, tags = job.params.robust_settings, {"pad": job.params.robust.network, "defence": name}
    with job.training(f"harden_{name}", tags, asdict(settings)) as (trainer, tracked):
        pad = trainer.new(lambda: starting_pad(job, settings))
        train_robust(pad, job.crops, robust_pools(job, settings), settings, trainer)
        if tracked:
            store_pad(job, pad, folder, is_for_calls=True)


def _from_trained(job: Job, name: str, folder: Path) -> None:
    params, defence, tags = job.params, DEFENCES[name], {"pad": job.params.pads[0], "defence": name}
    plan = Hardening(load_subject(job).victim, job.crops, params.pad.batch_size, params.defence, params.ganba)
    if defence.needs_student:
        plan = replace(plan, student=Student.load(job.models("students", params.black_box.source), job.device))
    if defence.needs_search:
        winners = search_winners(job)
        plan = replace(plan, ganba=replace(params.ganba, alpha=winners["alpha"], beta=winners["beta"]))
        plan = replace(plan, speakers=(speaker_data(job), params.asv)) if params.defence.train_asv else plan

    def train(plan: Hardening, run_name: str, folder: Path) -> None:
        logged = asdict(plan.settings) | {"alpha": plan.ganba.alpha, "beta": plan.ganba.beta}
        with job.training(run_name, tags, logged) as (trainer, tracked):
            hardened = harden(defence, plan, trainer)
            if tracked:
                folder.mkdir(exist_ok=True)
                store_pad(job, hardened.pad, folder)
                if plan.speakers and hardened.verifier:
                    store_verifier(job, hardened.verifier, folder)

    train(plan, f"harden_{name}", folder)
    if defence.gradient_attack and params.search.defence_trials:
        study = _search_epsilon(job, name, plan, tags)
        study.save(folder)
        if study.best["epsilon"] != plan.settings.epsilon:
            searched = replace(plan, settings=replace(plan.settings, epsilon=study.best["epsilon"]))
            train(searched, f"harden_{name}_{SEARCHED}", folder / SEARCHED)


def _search_epsilon(job: Job, name: str, plan: Hardening, tags: Mapping[str, str]) -> Study:
    """The training ε with the lowest worse of two dev EERs: unattacked, and under white-box PGD at a fixed budget."""
    corpus, budget = job.corpus, job.params.search
    genuine, spoofs = bonafide_rows(corpus, "dev", 2 * VALIDATION_CLIPS), spoof_rows(corpus, "dev", budget.spoofs)

    def worst_eer(values: Mapping[str, float], tracked: Run, report: Report) -> float:
        settings = replace(plan.settings, epsilon=values["epsilon"], steps=budget.steps)
        hardened = harden(DEFENCES[name], replace(plan, settings=settings), replace(job.trainer(name), log=tracked.log))
        (attacked,) = measure(pgd(GainBudget(REFERENCE_EPSILON), budget.pgd_steps), hardened, corpus, spoofs)
        bonafide = over_clips(hardened.pad.score, corpus.audio, genuine, job.device, "scoring")
        return max(eer(bonafide, attacked.pad_scores), *dev_eer(hardened.pad, job.crops).values())

    space = Space(name, "dev_worst_eer_pad", False, {"epsilon": (0.1, 5.0)}, {"epsilon": plan.settings.epsilon})
    journal = job.scratch / f"{name}.journal"
    return search(space, worst_eer, budget.defence_trials, job.seed, job.tracker, tags, journal, job.processes)
