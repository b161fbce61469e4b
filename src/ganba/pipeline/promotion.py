"""The gate between a registered version and production."""

from collections.abc import Iterator, Mapping

from ganba.errors import InputError
from ganba.evaluation.audit.attacker import FULL_SETTINGS
from ganba.evaluation.audit.masking import MASKING_PROBES, masking_signs
from ganba.evaluation.audit.plan import REFERENCE, choose
from ganba.evaluation.results import WORST_CASE, Result
from ganba.pipeline.auditing import new_audit, record_audit
from ganba.pipeline.job import start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.named_models import load_model, subject_of
from ganba.pipeline.params import GateParams
from ganba.pipeline.production_copy import recover, save_copy
from ganba.pipeline.registration import register_export
from ganba.pipeline.replacement import Version, check_replaceable
from ganba.tracking.production import RefusedError, move_production, read_production
from ganba.tracking.store import connect

COMPARED = {"miss_tandem": "dev misses", "false_accept_tandem": "worst-case dev false accepts"}
Figures = Mapping[str, float]


def promote(workspace: Workspace, number: int | None, override: str | None) -> None:
    """Without a number, the model that is in `export/`, wherever the alias `candidate` has got to."""
    if override is not None and not override.strip():
        raise InputError("An override needs a reason: --override 'why'.")
    recover(workspace, number)
    number = register_export(workspace) if number is None else number
    client = connect(workspace.root)
    start, new = read_production(client), Version.fetch(client, number)
    if start.version == number:
        print(f"Version {number} is in production already.")
        save_copy(workspace)
        return
    old = None if start.version is None else check_replaceable(workspace, client, new, start.version)
    if override is None:
        objections = list(_objections_to_bundle(workspace, new)) or list(_objections_to_audit(workspace, new, old))
        if objections:
            raise RefusedError(f"Version {number} is refused:\n" + "\n".join(f"  {line}" for line in objections))
    move_production(client, start, [*start.history, number], f"Override: {override}" if override else "Passed the gate")
    print(f"Version {number} is now in production" + (", by an override and without the gate." if override else "."))
    save_copy(workspace)


def _objections_to_bundle(workspace: Workspace, new: Version) -> Iterator[str]:
    params = workspace.params
    if new.manifest.parity > params.gate.parity:
        yield f"Its ONNX differs from torch by {new.manifest.parity:.2g}; gate.parity is {params.gate.parity:g}."
    if new.scenario != params.scenario or new.manifest.is_demo != (params.corpus.source == "synthetic"):
        yield "This workspace's corpus is of another kind than its own. Promote it from the workspace that made it."


def _objections_to_audit(workspace: Workspace, new: Version, old: Version | None) -> Iterator[str]:
    audits = {version.number: _audit(workspace, version, version is new) for version in (new, old) if version}
    figures = {
        number: next(result.figures for result in results if result.labels.attack == WORST_CASE)
        for number, results in audits.items()
    }
    for sign in masking_signs(audits[new.number]):
        yield f"Its gradients are masked, so its figures cannot be trusted. {sign}"
    print(f"{'%, in the full audit':32}" + "".join(f"{f'version {number}':>12}" for number in figures))
    for name, title in COMPARED.items():
        print(f"{title:32}" + "".join(f"{measured[name]:12.2f}" for measured in figures.values()))
    yield from objections_to_figures(workspace.params.gate, figures[new.number], figures[old.number] if old else None)


def objections_to_figures(gate: GateParams, new: Figures, old: Figures | None) -> Iterator[str]:
    for (name, title), limit in zip(COMPARED.items(), ("most_misses", "most_false_accepts"), strict=True):
        if not new[name] <= getattr(gate, limit):
            yield f"Its {title} are {new[name]:.2f} %; gate.{limit} is {getattr(gate, limit):g}."
        if old and not new[name] <= old[name] + gate.tolerance:
            yield f"Its {title} are {new[name]:.2f} %, and production's only {old[name]:.2f} %."


def _audit(workspace: Workspace, version: Version, check_masking: bool) -> list[Result]:
    with (
        start_command(workspace, "promote") as job,
        workspace.writing(workspace.root / "audits" / f"version-{version.number}") as folder,
    ):
        audit = new_audit(job, subject_of(job, load_model(version.folder)), FULL_SETTINGS)
        steps = choose(audit.attacker, [REFERENCE, *(MASKING_PROBES if check_masking else [])])
        return record_audit(job, audit, "dev", steps, folder)
