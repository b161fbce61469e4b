"""Train the attacker's own models: the black-box students, and the surrogate from which audits transfer attacks."""

import json
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from torch import Tensor

from ganba.attacks.teacher import Teacher
from ganba.corpus.rows import per_row
from ganba.evaluation.measuring import Subject
from ganba.evaluation.scoreboard import Scoreboard
from ganba.evaluation.thresholds import Thresholds
from ganba.features.batches import over_clips
from ganba.features.clips import Audio
from ganba.models.asv.verifier import Verifier
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import ASV_WEIGHTS, EMBEDDINGS, PAD_WEIGHTS, Workspace
from ganba.pipeline.own_models import new_detector
from ganba.pipeline.speakers import speaker_data, store_verifier
from ganba.pipeline.subjects import folders_of, load_subject
from ganba.settings import AsvSettings, PadSettings
from ganba.training.asv import train_asv
from ganba.training.black_box import Accounts, Student, train_student
from ganba.training.pad import train_pad

SURROGATE = "lcnn"


def run(workspace: Workspace, seed: str) -> None:
    params = workspace.params
    with (
        start_job(workspace, "imitate", seed) as job,
        job.writing(job.models("surrogate")) as surrogate,
        job.writing(job.models("students")) as students,
    ):
        short = replace(params.pad, steps=params.audit.surrogate_steps)
        job.part(surrogate, short, [], partial(_train_surrogate, job, short), "surrogate")
        if params.black_box.students:
            asv, settings = job.scratch / "attacker-asv", replace(params.asv, steps=params.student.asv_steps)
            job.part(asv, settings, [], partial(_train_attacker_asv, job, settings))
        for name in params.black_box.students:
            used = (params.back_ends[0], params.student, params.pad, params.ganba)
            job.part(students / name, used, [asv, *folders_of(job)], partial(_train_student, job, name, asv))


def _train_surrogate(job: Job, settings: PadSettings, folder: Path) -> None:
    with job.training("train_surrogate", {}, asdict(settings)) as (trainer, tracked):
        pad = train_pad(trainer.new(lambda: new_detector(job.params, SURROGATE)), job.crops, settings, trainer)
        if tracked:
            pad.save(folder / PAD_WEIGHTS)


def _train_attacker_asv(job: Job, settings: AsvSettings, folder: Path) -> None:
    with job.training("train_attacker-asv", {}, asdict(settings)) as (trainer, tracked):
        verifier = train_asv(speaker_data(job), settings, trainer)
        if tracked:
            store_verifier(job, verifier, folder)


def _train_student(job: Job, name: str, asv: Path, folder: Path) -> None:
    params, subject, accounts = job.params, load_subject(job), Accounts.of(job.crops)
    verifier = Verifier.load(asv / ASV_WEIGHTS).to(job.device)
    teacher = _teacher(subject, accounts.voiceprints(subject.board.verifier, job.crops)).to(job.device)
    tags = {"threat": "black-box", "attack": "ganba", "student": name}
    logged = asdict(params.student) | {"beta": params.ganba.beta}
    with job.training(f"train_student_{name}", tags, logged) as (trainer, tracked):
        pad = trainer.new(lambda: new_detector(params, name))
        student, queries = train_student(
            pad, teacher, verifier, job.crops, accounts, params.pad, params.ganba, params.student, trainer
        )
        if tracked:
            figures = {"queries": queries} | _agreement(job, student, np.load(asv / EMBEDDINGS), subject.board)
            student.save(folder)
            (folder / "figures.json").write_text(json.dumps(figures), encoding="utf-8")
            tracked.log(0, figures)


def _teacher(subject: Subject, voiceprints: Tensor) -> Teacher:
    victim, board, thresholds = subject.victim, subject.board, subject.board.equal_error_thresholds

    def decide(audio: Audio, claims: Tensor) -> Tensor:
        audio = victim.received(audio)
        embeddings = victim.embed(audio)[:, None].expand(*claims.shape, -1)
        same = board.verifier.compare(board.back_end, voiceprints[claims], embeddings) >= thresholds.asv
        return same & (victim.pad.score(audio) >= thresholds.pad)[:, None]

    return Teacher(decide)


def _agreement(job: Job, student: Student, embeddings: np.ndarray, teacher: Scoreboard) -> dict[str, float]:
    """On the dev trials, which the student never saw. Most are rejections, so each answer also gets its own rate."""
    rows = job.corpus.rows("dev")
    scores = per_row(over_clips(student.pad.score, job.corpus.audio, rows, job.device, "agreement"), rows, job.corpus)
    imitation = Scoreboard(job.corpus, scores, student.verifier, student.victim.back_end, embeddings)
    taught = np.isfinite(teacher.score("dev").tandem(teacher.equal_error_thresholds))
    agrees = np.isfinite(imitation.score("dev").tandem(Thresholds(0, 0))) == taught
    parts = {"agreement": agrees, "agreement_on_accepts": agrees[taught], "agreement_on_rejects": agrees[~taught]}
    return {name: 100 * float(part.mean()) for name, part in parts.items() if len(part)}
