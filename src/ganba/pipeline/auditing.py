"""Audits on a workspace's corpus, into a folder and an MLflow run."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ganba.errors import InputError
from ganba.evaluation.audit.attacker import FULL_SETTINGS
from ganba.evaluation.audit.audit import Audit, bonafide_count
from ganba.evaluation.audit.masking import is_masked, masking_signs
from ganba.evaluation.audit.plan import Step, choose, everything, left_out
from ganba.evaluation.judge import judge, write_scores
from ganba.evaluation.measuring import Subject
from ganba.evaluation.results import NONE, Result, write_results
from ganba.pipeline.job import Job, start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.named_models import load_model, subject_of
from ganba.pipeline.subjects import load_pad, load_subject, weights_tags
from ganba.settings import AuditSettings
from ganba.tracking.figures import robustness_figure

LOGGED = ("eer_pad", "false_accept_pad", "false_accept_tandem", "miss_pad", "speaker_cosine", "perturbation_rms")


def new_audit(job: Job, subject: Subject, settings: AuditSettings) -> Audit:
    return Audit(subject, settings, job.crops, load_pad(job, job.models("surrogate")), job.trainer("audit"))


def record_audit(job: Job, audit: Audit, split: str, steps: Sequence[Step], folder: Path) -> list[Result]:
    """Carry the steps out and judge them."""
    results: list[Result] = []
    system = audit.subject.labels
    tags = {"pad": system.pad, "asv": system.asv, "defence": system.defence, "split": split} | weights_tags(
        audit.subject
    )
    with job.tracker.run(f"audit_{split}_{system.name}", tags, asdict(audit.settings)) as run:
        for finding in audit.carry_out(steps, split):
            labels = finding.labels
            result = judge(labels, audit.board, finding.changed, split)
            if labels.threat != NONE:
                rise = zip(("eer_rise", "eer_rise_low", "eer_rise_high"), result.eer_above(results[0]), strict=True)
                result = replace(result, figures=result.figures | dict(rise))
            results.append(result)
            write_scores(folder, labels, audit.board, finding.changed, split)
            name = labels.attack if labels.epsilon is None else f"{labels.attack}_{labels.epsilon:g}"
            run.log(0, {f"{figure}/{name}": result.figures[figure] for figure in LOGGED if figure in result.figures})
        write_results(folder, results)
        notes = {"masked": masking_signs(results), "warnings": left_out(audit.attacker)}
        (folder / "audit.json").write_text(json.dumps(notes), encoding="utf-8")
        if (verdict := is_masked(results)) is not None:
            run.tag("gradients_masked", str(verdict).lower())
        if any(step.budget for step in steps):
            run.figure("robustness", robustness_figure(results))
    return results


def audit_model(
    workspace: Workspace,
    model: str | None,
    trust: Sequence[str],
    defence: str | None,
    split: str,
    full: bool,
    only: Sequence[str],
) -> tuple[list[Result], list[str]]:
    """`ganba audit`: of the exported bundle, unless `model` or `defence` names another. Also what it left out."""
    trained = [NONE, *workspace.params.all_defences]
    if model and defence:
        raise InputError("Give either --model or --defence.")
    if defence and defence not in trained:
        raise InputError(f"This workspace has no defence {defence!r}. Choose among {', '.join(trained)}.")
    settings = FULL_SETTINGS if full else workspace.params.audit.quick
    with start_command(workspace, "audit") as job:
        sample = bonafide_count(settings)
        subject = load_subject(job, defence) if defence else subject_of(job, load_model(model, trust), sample)
        audit = new_audit(job, subject, settings)
        steps = choose(audit.attacker, only) if only else everything(audit.attacker)
        # Two models may share their labels, but not their scores. A part must not replace a whole audit.
        mark = zlib.crc32(subject.board.pad_scores.tobytes() + repr((steps, settings)).encode())
        name = f"{subject.labels.name}-{split}-{'full' if full else 'quick'}-{mark:08x}"
        with workspace.writing(workspace.root / "audits" / name) as folder:
            return record_audit(job, audit, split, steps, folder), left_out(audit.attacker)
