"""`ganba audit`: any model, on this workspace's corpus."""

import zlib
from collections.abc import Sequence

from ganba.errors import InputError
from ganba.evaluation.audit.audit import FULL_SETTINGS
from ganba.evaluation.audit.plan import choose, everything
from ganba.evaluation.results import NONE, Result
from ganba.pipeline.foreign import load_victim
from ganba.pipeline.job import start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.stages.audit import new_audit, own_victim, record_audit


def audit_model(
    workspace: Workspace, model: str | None, defence: str | None, split: str, full: bool, only: Sequence[str]
) -> list[Result]:
    """The exported bundle, unless `model` or `defence` names another system."""
    trained = [NONE, *workspace.params.all_defences]
    if model and defence:
        raise InputError("Give either --model or --defence.")
    if defence and defence not in trained:
        raise InputError(f"This workspace has no defence {defence!r}. Choose among {', '.join(trained)}.")
    settings = FULL_SETTINGS if full else workspace.params.audit.quick
    with start_command(workspace, "audit") as job:
        model = model or str(workspace.root / "export")
        victim = own_victim(job, defence) if defence else load_victim(job, model, settings.spoofs)
        audit = new_audit(job, victim, settings)
        steps = choose(audit, only) if only else everything(audit)
        # Two models may share their labels, but not their scores. A part must not replace a whole audit.
        mark = zlib.crc32(victim.tandem.pad_scores.tobytes() + repr((steps, settings)).encode())
        name = f"{victim.labels.name}-{split}-{'full' if full else 'quick'}-{mark:08x}"
        with workspace.writing(workspace.root / "audits" / name) as folder:
            return record_audit(job, audit, split, steps, folder)
