"""Audit one system: the reference attacks on dev, which choose what ships, and everything on eval."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ganba.evaluation.audit.audit import FULL_SETTINGS, Audit
from ganba.evaluation.audit.masking import is_masked, masking_signs
from ganba.evaluation.audit.plan import Step, carry_out, everything, references
from ganba.evaluation.audit.victim import Victim
from ganba.evaluation.judge import judge, write_scores
from ganba.evaluation.results import NONE, Result, write_results
from ganba.metrics.bootstrap import paired_interval
from ganba.models.pad.detector import Pad
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_files import PAD_WEIGHTS
from ganba.pipeline.systems import load_system
from ganba.settings import AuditSettings
from ganba.tracking.figures import robustness_figure

LOGGED = ("eer_pad", "false_accept_pad", "false_accept_tandem", "miss_pad", "speaker_cosine", "perturbation_rms")


def run(workspace: Workspace, seed: str, defence: str) -> None:
    with start_job(workspace, "audit", seed, defence) as job:
        settings = FULL_SETTINGS if job.params.audit.full else job.params.audit.quick
        audit = new_audit(job, own_victim(job, defence), settings)
        for split, steps in (("dev", references(audit)), ("eval", everything(audit))):
            with workspace.writing(job.results("audit", f"{defence}-{split}")) as folder:
                record_audit(job, audit, split, steps, folder)


def own_victim(job: Job, defence: str) -> Victim:
    system = load_system(job, defence)
    return Victim.of(system.labels, system.tandem, system.pad)


def new_audit(job: Job, victim: Victim, settings: AuditSettings) -> Audit:
    surrogate = Pad.load(job.models("surrogate", PAD_WEIGHTS)).to(job.device)
    return Audit(victim, job.crops, surrogate, settings, job.trainer("audit"))


def record_audit(job: Job, audit: Audit, split: str, steps: Sequence[Step], folder: Path) -> list[Result]:
    """Carry the steps out and judge them, into `folder` and one MLflow run."""
    victim = audit.victim
    results: list[Result] = []
    tags = {name: value for name, value in victim.labels.tags().items() if name in ("pad", "asv", "defence")}
    with job.tracker.run(f"audit_{split}_{victim.labels.name}", tags | {"split": split}, asdict(audit.settings)) as run:
        for finding in carry_out(audit, steps, split):
            labels = finding.labels
            result = judge(labels, victim.tandem, finding.changed, split)
            results.append(result if labels.threat == NONE else _with_rise(result, unattacked=results[0]))
            write_scores(folder, labels, victim.tandem, finding.changed, split)
            name = labels.attack if labels.epsilon is None else f"{labels.attack}_{labels.epsilon:g}"
            run.log(0, {f"{figure}/{name}": result.figures[figure] for figure in LOGGED if figure in result.figures})
        masked = masking_signs(results)
        warnings = [] if victim.has_gradients else ["It has no gradients, so an informed attacker would do better."]
        write_results(folder, results)
        (folder / "audit.json").write_text(json.dumps({"masked": masked, "warnings": warnings}), encoding="utf-8")
        if (verdict := is_masked(results)) is not None:
            run.tag("gradients_masked", str(verdict).lower())
        if any(step.budget for step in steps):
            run.figure("robustness", robustness_figure(results))
    return results


def _with_rise(result: Result, unattacked: Result) -> Result:
    low, high = paired_interval(result.resampled_eers, unattacked.resampled_eers)
    rise = result.figures["eer_pad"] - unattacked.figures["eer_pad"]
    return replace(result, figures=result.figures | {"eer_rise": rise, "eer_rise_low": low, "eer_rise_high": high})
