"""Audit the undefended PAD and each defence: the reference attacks on dev, which choose what ships, and all on eval."""

from functools import partial
from pathlib import Path

from ganba.audio.bands import TELEPHONE
from ganba.evaluation.audit.attacker import FULL_SETTINGS
from ganba.evaluation.audit.masking import MASKING_PROBES
from ganba.evaluation.audit.plan import REFERENCE, choose, everything
from ganba.evaluation.results import NONE
from ganba.pipeline.auditing import new_audit, record_audits
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.subjects import folders_of, load_subject
from ganba.settings import AuditSettings


def run(workspace: Workspace, seed: str) -> None:
    params = workspace.params
    settings = FULL_SETTINGS if params.audit.full else params.audit.quick
    with start_job(workspace, "audit", seed) as job, job.writing(job.results("audit")) as folder:
        for defence in (NONE, *params.all_defences):
            reads = [job.models("surrogate"), *folders_of(job, defence)]
            # A choice among defences must know whose gradients are masked.
            on_dev = [REFERENCE, *(MASKING_PROBES if defence in params.contenders and params.contenders[1:] else ())]
            work = partial(_audit, job, defence, settings, on_dev)
            job.part(folder, (params.back_ends[0], settings, on_dev), reads, work, defence)


def _audit(job: Job, defence: str, settings: AuditSettings, on_dev: list[str], folder: Path) -> None:
    audit, *others = (new_audit(job, each, settings) for each in load_subject(job, defence).in_each_band())
    plans = []
    for split, steps in (("dev", choose(audit.attacker, on_dev)), ("eval", everything(audit.attacker))):
        plans += [(audit, split, steps, place := folder / f"{defence}-{split}")]
        plans += [(each, split, choose(each.attacker, [REFERENCE]), place / TELEPHONE) for each in others]
    record_audits(job, plans)
