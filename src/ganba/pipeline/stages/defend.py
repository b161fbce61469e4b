"""Harden the first PAD with one defence."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from ganba.attacks.gradient import pgd
from ganba.evaluation.attacking import by_gradient, spoof_rows
from ganba.evaluation.pad_scores import VALIDATION_CLIPS, dev_eer
from ganba.evaluation.results import REFERENCE_EPSILON, SEARCHED
from ganba.evaluation.scoring import over_clips, sample_rows
from ganba.metrics.curves import eer
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Pad
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.stages.train_asv import speaker_data, store_verifier
from ganba.pipeline.stages.train_pad import store_pad
from ganba.pipeline.systems import load_system, search_winners
from ganba.tracking.runs import Run
from ganba.tracking.search import Report, Space, Study, search
from ganba.training.black_box import Student
from ganba.training.defences import Hardening, harden


def run(workspace: Workspace, seed: str, defence: str) -> None:
    with start_job(workspace, "defend", seed, defence) as job:
        plan, tags = _plan(job, defence), {"pad": job.params.pads[0], "defence": defence}
        versions = {"": _harden(job, defence, plan, f"harden_{defence}", tags)}
        study = None
        if defence in ("adv-fgsm", "adv-pgd") and job.params.search.defence_trials:
            study = _search_epsilon(job, defence, plan, tags)
            if study.best["epsilon"] != plan.settings.epsilon:
                searched = replace(plan, settings=replace(plan.settings, epsilon=study.best["epsilon"]))
                versions[SEARCHED] = _harden(job, defence, searched, f"harden_{defence}_{SEARCHED}", tags)
        if job.processes.is_first:
            with workspace.writing(job.models("defences", defence)) as folder:
                for version, (pad, verifier) in versions.items():
                    _store(job, pad, verifier if plan.speakers else None, folder / version)
                if study:
                    study.save(folder)


def _plan(job: Job, defence: str) -> Hardening:
    params, system = job.params, load_system(job)
    plan = Hardening(
        system.pad,
        system.verifier,
        job.crops,
        params.pad.batch_size,
        params.defence,
        params.ganba,
        job.trainer(defence),
    )
    if defence in params.black_box.defences:
        return replace(
            plan, student=Student.load(job.reading(job.models("students", params.black_box.source)), job.device)
        )
    winners = search_winners(job)
    return replace(
        plan,
        ganba=replace(params.ganba, alpha=winners["alpha"], beta=winners["beta"]),
        speakers=(speaker_data(job), params.asv) if params.defence.train_asv else None,
    )


def _harden(job: Job, defence: str, plan: Hardening, name: str, tags: Mapping[str, str]) -> tuple[Pad, Verifier]:
    settings = asdict(plan.settings) | {"alpha": plan.ganba.alpha, "beta": plan.ganba.beta}
    with job.training(name, tags, settings) as (trainer, _):
        return harden(defence, replace(plan, trainer=trainer))


def _store(job: Job, pad: Pad, verifier: Verifier | None, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    store_pad(job, pad, folder)
    if verifier:
        store_verifier(job, verifier, folder)


def _search_epsilon(job: Job, defence: str, plan: Hardening, tags: Mapping[str, str]) -> Study:
    """The training ε with the lowest worse of two dev EERs: unattacked, and under white-box PGD at a fixed budget."""
    corpus, budget = job.corpus, job.params.search
    dev = corpus.rows("dev")
    genuine, spoofs = (
        sample_rows(dev[corpus.is_bonafide[dev]], VALIDATION_CLIPS),
        spoof_rows(corpus, "dev", budget.spoofs),
    )

    def worst_eer(values: Mapping[str, float], tracked: Run, report: Report) -> float:
        settings = replace(plan.settings, epsilon=values["epsilon"], steps=budget.steps)
        pad, _ = harden(defence, replace(plan, settings=settings, trainer=replace(plan.trainer, log=tracked.log)))
        perturb = by_gradient(pgd(REFERENCE_EPSILON, budget.pgd_steps), pad)
        attacked = over_clips(
            lambda clips: pad.score(clips.replaced(perturb(clips))), corpus.audio, spoofs, job.device, "PGD"
        )
        under_attack = eer(over_clips(pad.score, corpus.audio, genuine, job.device, "scoring"), attacked)
        return max(under_attack, *dev_eer(pad, corpus, job.device).values())

    space = Space(defence, "dev_worst_eer_pad", False, {"epsilon": (0.1, 5.0)}, {"epsilon": plan.settings.epsilon})
    journal = job.scratch / "epsilon.journal"
    return search(space, worst_eer, budget.defence_trials, job.seed, job.tracker, tags, journal, job.processes)
