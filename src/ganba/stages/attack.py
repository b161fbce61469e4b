"""The paper's attacks on the eval spoofs: white-box on each system itself, and black-box from each student."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from ganba.attacks.attack import Attack, Transform, run_attack
from ganba.attacks.budgets import GainBudget
from ganba.attacks.gradient import GRADIENT_ATTACKS
from ganba.corpus.rows import bonafide_rows, spoof_rows
from ganba.evaluation.measuring import Subject, measure
from ganba.evaluation.results import NONE, PAPER, SEARCHED, Labels
from ganba.features.batches import load_batch
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.recording import Recorder
from ganba.pipeline.subjects import folders_of, load_subject, load_subjects, search_winners
from ganba.tracking.runs import Run
from ganba.training.black_box import Student
from ganba.training.generators import train_generator


def run(workspace: Workspace, seed: str) -> None:
    params = workspace.params
    common = (params.back_ends[0], params.evaluation)
    with (
        start_job(workspace, "attack", seed) as job,
        job.writing(job.results("white-box")) as white_box,
        job.writing(job.results("black-box")) as black_box,
    ):
        for defence in (NONE, *params.defences):
            for name in params.attacks:
                work = partial(_by_gradient if name in GRADIENT_ATTACKS else _by_generator, job, defence, name)
                used = (common, getattr(params, name), search_winners(job))
                job.part(white_box / f"{defence}-{name}", used, folders_of(job, defence), work)
        source, students = params.black_box.source, params.black_box.students
        for student in students:
            defences = [NONE, *(params.all_defences if student == source or source not in students else [])]
            reads = [job.models("students", student), *(path for one in defences for path in folders_of(job, one))]
            used_by_all = (common, {name: getattr(params, name) for name in params.attacks})
            job.part(black_box / student, used_by_all, reads, partial(_transfer, job, student, defences))


def _by_gradient(job: Job, defence: str, name: str, folder: Path) -> None:
    if not job.processes.is_first:
        return
    subject, section, recorder = load_subject(job, defence), getattr(job.params, name), Recorder(job, folder)
    sweep = section.sweep if defence == NONE else []
    budgets = {search_winners(job)["epsilon"]: SEARCHED} | dict.fromkeys([section.epsilon, *sweep], PAPER)
    for epsilon, setting in sorted(budgets.items()):
        attack = GRADIENT_ATTACKS[name](GainBudget(epsilon), job.params.pgd.steps)
        labels = replace(subject.labels, threat="white-box", attack=name, epsilon=epsilon, setting=setting)
        job.trainer(labels.name).seeded()
        logged = {"epsilon": epsilon, "steps": attack.steps, "step_size": attack.step_size * epsilon}
        with job.tracker.run(labels.name, labels.tags(), logged) as tracked:
            _record(subject, attack, labels, recorder, tracked, is_example=epsilon == section.epsilon)


def _by_generator(job: Job, defence: str, name: str, folder: Path) -> None:
    subject, winners, paper = load_subject(job, defence), search_winners(job), job.params.ganba
    searched, recorder = replace(paper, alpha=winners["alpha"], beta=winners["beta"]), Recorder(job, folder)
    for settings, setting in ({searched: SEARCHED} | {paper: PAPER}).items():
        labels = replace(subject.labels, threat="white-box", attack=name, setting=setting)
        with job.training(labels.name, labels.tags(), asdict(settings)) as (trainer, tracked):
            generator = train_generator(subject.victim, job.crops, settings, trainer)
            if tracked:
                generator.save(folder / f"generator-{setting}.safetensors")
                _record(subject, Transform(generator), labels, recorder, tracked, is_example=setting == PAPER)


def _record(subject: Subject, attack: Attack, labels: Labels, recorder: Recorder, run: Run, is_example: bool) -> None:
    job, corpus = recorder.job, recorder.job.corpus
    (changed,) = measure(attack, subject.victim, corpus, spoof_rows(corpus, "eval", job.params.evaluation.spoofs))
    recorder.add_to(run, labels, subject.board, changed)
    if is_example and labels.defence == NONE:
        # Spectrograms for the report: a spoof before and after, and bona fide speech of the same speaker.
        row, genuine = spoof_rows(corpus, "eval", 1), bonafide_rows(corpus, "eval")
        nearest = genuine[[np.argmax(corpus.speakers[genuine] == corpus.speakers[row])]]
        bonafide, spoof = (load_batch(corpus.audio, rows, job.device) for rows in (nearest, row))
        shown = {"bonafide": bonafide, "spoof": spoof, "attacked": run_attack(attack, subject.victim, spoof)}
        for name, audio in shown.items():
            np.save(recorder.folder / f"example-{name}.npy", audio.spectrogram.features[0].cpu().numpy())


def _transfer(job: Job, name: str, defences: list[str], folder: Path) -> None:
    """Each attack is made once on the student, and scored on every system."""
    if not job.processes.is_first:
        return
    params, recorder, student = (
        job.params,
        Recorder(job, folder),
        Student.load(job.models("students", name), job.device),
    )
    subjects = [subject for defence in defences for subject in load_subjects(job, defence)]
    rows, judges = spoof_rows(job.corpus, "eval", params.evaluation.spoofs), [subject.victim for subject in subjects]
    for kind in params.attacks:
        attack: Attack = Transform(student.generator)
        logged, section = {"beta": params.ganba.beta}, getattr(params, kind)
        if kind in GRADIENT_ATTACKS:
            attack = GRADIENT_ATTACKS[kind](GainBudget(section.epsilon), job.params.pgd.steps)
            logged = {"epsilon": section.epsilon, "steps": attack.steps}
        job.trainer(f"{kind} from {name}").seeded()
        for subject, changed in zip(subjects, measure(attack, student.victim, job.corpus, rows, judges), strict=True):
            labels = replace(
                subject.labels, threat="black-box", attack=kind, epsilon=logged.get("epsilon"), student=name
            )
            recorder.add(labels, subject.board, changed, logged)
