"""Train one black-box student and its generator on the undefended system's decisions."""

import json
from dataclasses import asdict

import numpy as np
from torch import Tensor

from ganba.attacks.teacher import Teacher
from ganba.evaluation.scoring import over_clips, per_row
from ganba.evaluation.tandem import Tandem
from ganba.evaluation.thresholds import Thresholds
from ganba.features.clips import Clips
from ganba.models.asv.verifier import Verifier
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_files import ASV_WEIGHTS, EMBEDDINGS
from ganba.pipeline.systems import System, load_system
from ganba.training.black_box import Accounts, Student, train_student


def run(workspace: Workspace, seed: str, architecture: str) -> None:
    with start_job(workspace, "train_student", seed, architecture) as job:
        params, victim, accounts = job.params, load_system(job), Accounts.of(job.crops)
        verifier = Verifier.load(job.reading(job.models("attacker-asv")) / ASV_WEIGHTS).to(job.device)
        teacher = _teacher(victim, accounts.voiceprints(victim.verifier, job.crops)).to(job.device)
        tags = {"threat": "black-box", "attack": "ganba", "student": architecture}
        settings = asdict(params.student) | {"beta": params.ganba.beta}
        with job.training(f"train_student_{architecture}", tags, settings) as (trainer, tracked):
            student, queries = train_student(
                architecture, teacher, verifier, job.crops, accounts, params.pad, params.ganba, params.student, trainer
            )
            if tracked:
                figures = {"queries": queries} | _agreement(job, student, victim)
                with workspace.writing(job.models("students", architecture)) as folder:
                    student.save(folder)
                    (folder / "figures.json").write_text(json.dumps(figures), encoding="utf-8")
                tracked.log(0, figures)


def _teacher(victim: System, voiceprints: Tensor) -> Teacher:
    thresholds = victim.tandem.equal_error_thresholds

    def decide(clips: Clips, claims: Tensor) -> Tensor:
        embeddings = victim.verifier.embed(clips)[:, None].expand(*claims.shape, -1)
        same = victim.verifier.compare(victim.labels.asv, voiceprints[claims], embeddings) >= thresholds.asv
        return same & (victim.pad.score(clips) >= thresholds.pad)[:, None]

    return Teacher(decide)


def _agreement(job: Job, student: Student, victim: System) -> dict[str, float]:
    """On the dev trials, which the student never saw. Most are rejections, so each answer also gets its own rate."""
    rows = job.corpus.rows("dev")
    scores = per_row(over_clips(student.pad.score, job.corpus.audio, rows, job.device, "agreement"), rows, job.corpus)
    imitation = Tandem(job.corpus, scores, student.verifier, "bvector", np.load(job.models("attacker-asv", EMBEDDINGS)))
    taught = np.isfinite(victim.tandem.score("dev").tandem(victim.tandem.equal_error_thresholds))
    agrees = np.isfinite(imitation.score("dev").tandem(Thresholds(0, 0))) == taught
    parts = {"agreement": agrees, "agreement_on_accepts": agrees[taught], "agreement_on_rejects": agrees[~taught]}
    return {name: 100 * float(part.mean()) for name, part in parts.items() if len(part)}
