"""What a version must show on dev before it is promoted. The cheap checks come first, and refuse at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ganba.evaluation.audit.attacker import FULL_SETTINGS
from ganba.evaluation.audit.masking import MASKING_PROBES, masking_signs
from ganba.evaluation.audit.plan import REFERENCE, choose
from ganba.evaluation.judge import judge
from ganba.evaluation.measuring import Subject
from ganba.evaluation.results import WORST_CASE, Result, read_results
from ganba.pipeline.auditing import new_audit, record_audit
from ganba.pipeline.fingerprints import code_digest, digest, files_digest
from ganba.pipeline.job import Job, start_command
from ganba.pipeline.layout import PAD_WEIGHTS, Workspace
from ganba.pipeline.named_models import load_model, subject_of
from ganba.pipeline.params import GateParams
from ganba.pipeline.provenance import data_hash
from ganba.pipeline.replacement import Version

Figures = Mapping[str, float]
INPUTS_FILE = "inputs.sha256"


@dataclass(frozen=True)
class Limit:
    """On a rate of the tandem's. `fallback` stands in for `figure`; with neither, dev has nothing to measure it on."""

    title: str
    parameter: str
    figure: str
    fallback: str = ""

    def of(self, figures: Figures) -> float | None:
        return figures.get(self.figure, figures.get(self.fallback))


MISSES = Limit("dev misses", "most_misses", "miss_tandem")
UNKNOWN = Limit("dev accepts of unknown methods", "most_unknown_accepts", "false_accept_tandem_unseen")
WORST = Limit("worst-case dev false accepts", "most_false_accepts", "false_accept_tandem_seen", "false_accept_tandem")


def objections(workspace: Workspace, new: Version, old: Version | None) -> list[str]:
    if found := list(_objections_to_bundle(workspace, new)):
        return found
    gate, versions = workspace.params.gate, [version for version in (new, old) if version]
    with start_command(workspace, "promote") as job:
        subjects = [subject_of(job, load_model(version.folder)) for version in versions]
        plain = [judge(subject.labels, subject.board, split="dev").figures for subject in subjects]
        print(f"{'%':36}" + "".join(f"{f'version {version.number}':>12}" for version in versions))
        found = [line for limit in (MISSES, UNKNOWN) for line in _compare(gate, limit, plain)]
        # No attack lowers it, so a rate that is too high without one needs no audit.
        if (unattacked := WORST.of(plain[0]) or 0) > gate.most_false_accepts:
            limit = f"gate.most_false_accepts is {gate.most_false_accepts:g}"
            found.append(f"With no attack, its dev false accepts are already {unattacked:.2f} %; {limit}.")
        if found:
            return found
        audits = [_audit(job, version, subject) for version, subject in zip(versions, subjects, strict=True)]
    worst = [next(result.figures for result in audit if result.labels.attack == WORST_CASE) for audit in audits]
    found = [f"Its gradients are masked, so its figures cannot be trusted. {sign}" for sign in masking_signs(audits[0])]
    return found + _compare(gate, WORST, worst)


def objections_to_rate(gate: GateParams, limit: Limit, new: float, old: float | None = None) -> Iterator[str]:
    if not new <= (most := getattr(gate, limit.parameter)):
        yield f"Its {limit.title} are {new:.2f} %; gate.{limit.parameter} is {most:g}."
    if old is not None and not new <= old + gate.tolerance:
        yield f"Its {limit.title} are {new:.2f} %, and production's only {old:.2f} %."


def _compare(gate: GateParams, limit: Limit, figures: list[dict[str, float]]) -> list[str]:
    """Print the new version's rate and any old one's, and give the objections."""
    new, *old = map(limit.of, figures)
    print(f"{limit.title:36}" + "".join(f"{'none in dev' if one is None else f'{one:.2f}':>12}" for one in (new, *old)))
    return [] if new is None else list(objections_to_rate(gate, limit, new, *old))


def _objections_to_bundle(workspace: Workspace, new: Version) -> Iterator[str]:
    params = workspace.params
    if new.manifest.parity > params.gate.parity:
        yield f"Its ONNX differs from torch by {new.manifest.parity:.2g}; gate.parity is {params.gate.parity:g}."
    if new.scenario != params.scenario or new.manifest.is_demo != (params.corpus.source == "synthetic"):
        yield "This workspace's corpus is of another kind than its own. Promote it from the workspace that made it."


def _audit(job: Job, version: Version, subject: Subject) -> list[Result]:
    """It is not repeated while the model, the data, the surrogate and the code are the same."""
    workspace, target = job.workspace, job.workspace.root / "audits" / f"version-{version.number}"
    surrogate = files_digest([job.models("surrogate", PAD_WEIGHTS)], workspace.root)
    inputs = digest(version.manifest.id, data_hash(workspace), surrogate, code_digest("audit"), FULL_SETTINGS, job.seed)
    if (target / INPUTS_FILE).exists() and (target / INPUTS_FILE).read_text(encoding="utf-8") == inputs:
        return read_results(target)
    with workspace.writing(target) as folder:
        audit = new_audit(job, subject, FULL_SETTINGS)
        results = record_audit(job, audit, "dev", choose(audit.attacker, [REFERENCE, *MASKING_PROBES]), folder)
        (folder / INPUTS_FILE).write_text(inputs, encoding="utf-8")
    return results
