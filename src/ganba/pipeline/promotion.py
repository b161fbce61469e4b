"""The gate between a registered version and production."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ganba.errors import GanbaError, InputError
from ganba.evaluation.audit.attacker import FULL_SETTINGS
from ganba.evaluation.audit.masking import MASKING_PROBES, masking_signs
from ganba.evaluation.audit.plan import REFERENCE, choose
from ganba.evaluation.results import WORST_CASE, Result
from ganba.pipeline.auditing import new_audit, record_audit
from ganba.pipeline.job import start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.named_models import load_model, subject_of
from ganba.pipeline.params import GateParams
from ganba.runtime.manifest import Manifest
from ganba.tracking.production import PRODUCTION, aliased, history, move_production, was_set_by_hand
from ganba.tracking.registry import CANDIDATE, fetch_bundle
from ganba.tracking.store import MODEL_NAME, connect

COMPARED = {"miss_tandem": "dev misses", "false_accept_tandem": "worst-case dev false accepts"}
Figures = Mapping[str, float]


class RefusedError(GanbaError):
    """The gate did not pass, and production is as it was."""


@dataclass(frozen=True)
class Version:
    number: int
    folder: Path
    manifest: Manifest

    @classmethod
    def fetch(cls, workspace: Workspace, number: int) -> "Version":
        folder = fetch_bundle(f"models:/{MODEL_NAME}/{number}", workspace.root)
        manifest = Manifest.load(folder)
        manifest.read_files(folder)
        return cls(number, folder, manifest)

    @property
    def is_demo(self) -> bool:
        return self.manifest.about["source"] == "synthetic"

    @property
    def scenario(self) -> str:
        return self.manifest.about["scenario"]


def promote(workspace: Workspace, number: int | None, override: str | None) -> None:
    if override is not None and not override.strip():
        raise InputError("An override needs a reason: --override 'why'.")
    client = connect(workspace.root)
    number, before = aliased(client, CANDIDATE) if number is None else number, history(client)
    if number is None:
        raise InputError(f"No version has the alias {CANDIDATE}. Name one: `ganba promote VERSION`.")
    if before[-1:] == [number]:
        print(f"Version {number} is in production already.")
        return
    new, old = Version.fetch(workspace, number), Version.fetch(workspace, before[-1]) if before else None
    if old:
        _check_replaceable(new, old)
    if override is None:
        objections = list(_objections_to_bundle(workspace, new)) or list(_objections_to_audit(workspace, new, old))
        if objections:
            raise RefusedError(f"Version {number} is refused:\n" + "\n".join(f"  {line}" for line in objections))
    # An audit can take hours.
    if history(client) != before:
        raise RefusedError("Production changed during the audit. Run `ganba promote` again.")
    move_production(client, [*before, number], f"Override: {override}" if override else "Passed the gate")
    print(f"Version {number} is now in production" + (", by an override and without the gate." if override else "."))


def rollback(workspace: Workspace, number: int | None) -> None:
    client = connect(workspace.root)
    before = history(client)
    if not before:
        raise InputError(f"No version has the alias {PRODUCTION}, so there is nothing to roll back.")
    if number is None and len(before) == 1:
        raise InputError(
            f"No version is known to have been in production before {before[0]}. Name one: `ganba rollback VERSION`."
        )
    number = before[-2] if number is None else number
    if number == before[-1]:
        raise InputError(f"Version {number} is the one in production. Name an earlier one.")
    if number in before:
        versions = before[: len(before) - before[::-1].index(number)]
    elif was_set_by_hand(client):
        versions = [number]
    else:
        raise RefusedError(f"Version {number} was not in production before. Use `ganba promote {number}`.")
    new = Version.fetch(workspace, number)
    # The version being left may be a damaged one, which must not hold up its own removal.
    with suppress(InputError):
        _check_replaceable(new, Version.fetch(workspace, before[-1]))
    move_production(client, versions, f"Rolled back from version {before[-1]}")
    print(f"Version {number} is in production again, in place of version {before[-1]}.")


def _check_replaceable(new: Version, old: Version) -> None:
    """What no override can change."""
    if not old.is_demo and (new.is_demo or new.scenario != old.scenario):
        kind = "a demo model" if new.is_demo else f"for {new.scenario}"
        raise RefusedError(
            f"Version {new.number} is {kind}, and never replaces version {old.number}, "
            f"trained on real speech for {old.scenario}."
        )
    _warn_of_voiceprints(new, old)


def _warn_of_voiceprints(new: Version, old: Version) -> None:
    if new.manifest.asv_id != old.manifest.asv_id:
        print(
            f"Version {new.number} has another ASV than version {old.number}. It refuses every voiceprint "
            "made with that one, so all users will have to enrol again.",
            file=sys.stderr,
            flush=True,
        )


def _objections_to_bundle(workspace: Workspace, new: Version) -> Iterator[str]:
    params = workspace.params
    if new.manifest.parity > params.gate.parity:
        yield f"Its ONNX differs from torch by {new.manifest.parity:.2g}; gate.parity is {params.gate.parity:g}."
    if new.scenario != params.scenario or new.is_demo != (params.corpus.source == "synthetic"):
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
