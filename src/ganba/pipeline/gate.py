"""What a version must show on dev before it is promoted. The cheap checks come first, and refuse at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ganba.evaluation.audit.attacker import FULL_SETTINGS
from ganba.evaluation.audit.masking import MASKING_PROBES, masking_signs
from ganba.evaluation.audit.plan import REFERENCE, Step, choose
from ganba.evaluation.judge import judge
from ganba.evaluation.measuring import Subject
from ganba.evaluation.results import WORST_CASE, Result, counts_in_worst_case
from ganba.pipeline.auditing import new_audit, record_audits
from ganba.pipeline.job import Job, start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.limits import MISSES, UNKNOWN, WORST, Figures, Limit
from ganba.pipeline.named_models import load_model, subject_of
from ganba.pipeline.params import GateParams
from ganba.pipeline.replacement import Version

# For each version, the new one first: its figures by band, where "" is the corpus as it is.
Table = Sequence[dict[str, Figures]]


def objections(workspace: Workspace, new: Version, old: Version | None) -> list[str]:
    if found := list(_objections_to_bundle(workspace, new, old)):
        return found
    gate, versions = workspace.params.gate, [version for version in (new, old) if version]
    with start_command(workspace, "promote") as job:
        subjects = [subject_of(job, load_model(version.folder), split="dev").in_each_band() for version in versions]
        plain: Table = [
            {each.labels.band: judge(each.labels, each.board, split="dev").figures for each in bands}
            for bands in subjects
        ]
        print(f"{'%':48}" + "".join(f"{f'version {version.number}':>12}" for version in versions))
        found = [line for limit in (MISSES, UNKNOWN) for line in _compare(gate, limit, plain)]
        # No attack lowers it, so a rate that is too high without one needs no audit.
        if (unattacked := max(WORST.of(figures) or 0 for figures in plain[0].values())) > gate.most_false_accepts:
            limit = f"gate.most_false_accepts is {gate.most_false_accepts:g}"
            found.append(f"With no attack, its dev false accepts are already {unattacked:.2f} %; {limit}.")
        if found:
            return found
        audits = [_audit(job, new, subjects[0], partial(_is_over, gate))]
        signs = masking_signs([result for result in audits[0] if not result.labels.band])
        found = [f"Its gradients are masked, so its figures cannot be trusted. {sign}" for sign in signs]
        if (last := audits[0][-1]).labels.attack != WORST_CASE:
            band, step = last.labels.band, Step(last.labels.attack, last.labels.epsilon)
            stopped = f"That is under {step} alone, so the audit stopped there."
            return [*found, *_compare(gate, WORST, [{band: last.figures}]), stopped]
        audits += [_audit(job, old, subjects[1], lambda result: False)] if old else []
    worst: Table = [
        {one.labels.band: one.figures for one in audit if one.labels.attack == WORST_CASE} for audit in audits
    ]
    return found + _compare(gate, WORST, worst)


def _is_over(gate: GateParams, result: Result) -> bool:
    """The worst case is no better than any attack in it."""
    is_counted = counts_in_worst_case(result.labels.attack, result.labels.epsilon)
    return is_counted and (WORST.of(result.figures) or 0) > gate.most_false_accepts


def objections_to_rate(
    gate: GateParams, limit: Limit, new: float, old: float | None = None, band: str = ""
) -> Iterator[str]:
    title = limit.title + (band and f" in the {band} band")
    if not new <= (most := getattr(gate, limit.parameter)):
        yield f"Its {title} are {new:.2f} %; gate.{limit.parameter} is {most:g}."
    if old is not None and not new <= old + gate.tolerance:
        yield f"Its {title} are {new:.2f} %, and production's only {old:.2f} %."


def _compare(gate: GateParams, limit: Limit, table: Table) -> list[str]:
    """Print the new version's rate and any old one's, in each band, and give the objections."""
    found: list[str] = []
    for band in table[0]:
        new, *old = (limit.of(bands.get(band, {})) for bands in table)
        cells = "".join(f"{'-' if rate is None else f'{rate:.2f}':>12}" for rate in (new, *old))
        print(f"{limit.title + (band and f', {band}'):48}{cells}")
        found += [] if new is None else objections_to_rate(gate, limit, new, old[0] if old else None, band)
    return found


def _objections_to_bundle(workspace: Workspace, new: Version, old: Version | None) -> Iterator[str]:
    params = workspace.params
    if new.manifest.parity > params.gate.parity:
        yield f"Its ONNX differs from torch by {new.manifest.parity:.2g}; gate.parity is {params.gate.parity:g}."
    if new.scenario != params.scenario or new.manifest.is_demo != (params.corpus.source == "synthetic"):
        yield "This workspace's corpus is of another kind than its own. Promote it from the workspace that made it."
    for band in set(old.manifest.served_bands if old else ()) - set(new.manifest.served_bands):
        yield f"It refuses the {band} band, which production serves."


def _audit(job: Job, version: Version, bands: Sequence[Subject], is_decisive: Callable[[Result], bool]) -> list[Result]:
    """Masking is a fault of the networks, so one band is enough to look for it."""
    with job.workspace.writing(job.workspace.root / "audits" / f"version-{version.number}") as folder:
        plans = []
        for subject in bands:
            audit, band = new_audit(job, subject, FULL_SETTINGS), subject.labels.band
            steps = choose(audit.attacker, [REFERENCE, *(() if band else MASKING_PROBES)])
            # The generators cost more than all the rest.
            steps.sort(key=lambda step: step.name == "gain-generator")
            plans.append((audit, "dev", steps, folder / band))
        return [result for results in record_audits(job, plans, is_decisive) for result in results]
