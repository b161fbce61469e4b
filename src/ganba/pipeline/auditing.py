"""Audits on a workspace's corpus, into a folder and an MLflow run."""

import json
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ganba.audio.bands import TELEPHONE
from ganba.audio.pcm import to_float32
from ganba.audio.write import write_audio
from ganba.errors import InputError
from ganba.evaluation.audit.attacker import FULL_SETTINGS
from ganba.evaluation.audit.audit import Audit, bonafide_count
from ganba.evaluation.audit.masking import is_masked, masking_signs
from ganba.evaluation.audit.plan import REFERENCE, Step, choose, everything, left_out
from ganba.evaluation.judge import judge, write_scores
from ganba.evaluation.measuring import Subject
from ganba.evaluation.results import BEFORE, EXAMPLES, NONE, Result, step_name, write_results
from ganba.pipeline.fingerprints import code_digest, digest
from ganba.pipeline.job import Job, start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.named_models import load_model, subject_of
from ganba.pipeline.provenance import data_hash
from ganba.pipeline.subjects import load_pad, load_subject, weights_tags
from ganba.settings import AuditSettings
from ganba.storage import weights_digest
from ganba.tracking.figures import robustness_figure

LOGGED = ("eer_pad", "false_accept_pad", "false_accept_tandem", "miss_pad", "speaker_cosine", "perturbation_rms")


def new_audit(job: Job, subject: Subject, settings: AuditSettings) -> Audit:
    """What it finds is kept for as long as the model, the data, the surrogate and the code stay the same."""
    board, surrogate = subject.board, load_pad(job, job.models("surrogate"))
    model = (weights_tags(subject), subject.labels, board.deployed_thresholds, board.alignment)
    # The scores stand for any code of the user's, which is not among the weights.
    scores = board.score("dev").pad.tobytes() + board.is_left_out.tobytes()
    inputs = digest(
        model, scores, weights_digest(surrogate), settings, job.seed, data_hash(job.workspace), code_digest("audit")
    )
    memory = job.workspace.home / ".ganba" / "audits" / inputs
    return Audit(subject, settings, replace(job.crops, corpus=board.corpus), surrogate, job.trainer("audit"), memory)


def record_audits(
    job: Job,
    plans: Sequence[tuple[Audit, str, Sequence[Step], Path]],
    is_decisive: Callable[[Result], bool] = lambda result: False,
) -> list[list[Result]]:
    """Each plan is an audit, a split, steps and a new folder. They share one estimate, and end at a decisive result."""
    if (seconds := sum(audit.seconds_for(steps, split) for audit, split, steps, _ in plans)) >= 30:
        print(f"This audit may take up to {seconds / 60:.0f} min. If it is stopped, it resumes.", file=sys.stderr)
    recorded = []
    for plan in plans:
        recorded.append(_record_audit(job, *plan, is_decisive))
        if is_decisive(recorded[-1][-1]):
            break
    return recorded


def _record_audit(
    job: Job, audit: Audit, split: str, steps: Sequence[Step], folder: Path, is_decisive: Callable[[Result], bool]
) -> list[Result]:
    """Carry the steps out and judge them."""
    results: list[Result] = []
    folder.mkdir(exist_ok=True)
    write_audio(folder / EXAMPLES / f"{BEFORE}.flac", to_float32(audit.board.corpus.audio[audit.rows(split)[0]]))
    system = audit.subject.labels
    tags = {"pad": system.pad, "asv": system.asv, "defence": system.defence, "split": split} | weights_tags(
        audit.subject
    )
    with job.tracker.run(
        f"audit_{system.band and system.band + '_'}{split}_{system.run_name}", tags, asdict(audit.settings)
    ) as run:
        for finding in audit.carry_out(steps, split):
            labels = finding.labels
            result = judge(labels, audit.board, finding.changed, split)
            if labels.threat != NONE:
                rise = zip(("eer_rise", "eer_rise_low", "eer_rise_high"), result.eer_above(results[0]), strict=True)
                result = replace(result, figures=result.figures | dict(rise))
            results.append(result)
            write_scores(folder, labels, audit.board, finding.changed, split)
            name = step_name(labels.attack, labels.epsilon)
            if labels.threat != NONE and finding.changed.example is not None:
                write_audio(folder / EXAMPLES / f"{name}.flac", to_float32(finding.changed.example))
            run.log(0, {f"{figure}/{name}": result.figures[figure] for figure in LOGGED if figure in result.figures})
            if is_decisive(result):
                break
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
) -> tuple[list[list[Result]], list[str]]:
    """`ganba audit`: of the exported bundle, unless `model` or `defence` names another, in each band. Also its gaps."""
    trained = [NONE, *workspace.params.all_defences]
    if model and defence:
        raise InputError("Give either --model or --defence.")
    if defence and defence not in trained:
        raise InputError(f"This workspace has no defence {defence!r}. Choose among {', '.join(trained)}.")
    settings = FULL_SETTINGS if full else workspace.params.audit.quick
    with start_command(workspace, "audit") as job:
        sample = bonafide_count(settings)
        subject = load_subject(job, defence) if defence else subject_of(job, load_model(model, trust), sample, split)
        audit, *others = (new_audit(job, each, settings) for each in subject.in_each_band())
        steps = choose(audit.attacker, only) if only else everything(audit.attacker)
        # Two models may share their labels, but not their scores. A part must not replace a whole audit.
        mark = zlib.crc32(subject.board.pad_scores.tobytes() + repr((steps, settings)).encode())
        name = f"{subject.labels.name}-{split}-{'full' if full else 'quick'}-{mark:08x}"
        with workspace.writing(workspace.root / "audits" / name) as folder:
            further = [(each, split, choose(each.attacker, only or [REFERENCE]), folder / TELEPHONE) for each in others]
            return record_audits(job, [(audit, split, steps, folder), *further]), left_out(audit.attacker)
