"""Which probes an audit runs, which of them are the reference, and the worst case over those."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ganba.errors import InputError
from ganba.evaluation.audit.audit import Audit, Finding
from ganba.evaluation.audit.probes import PROBES
from ganba.evaluation.audit.victim import Access
from ganba.evaluation.results import NONE, REFERENCE_ATTACKS, REFERENCE_BUDGET, WORST_CASE
from ganba.evaluation.tandem import Changed, Tandem

REFERENCE = "reference"
WITHOUT_GRADIENTS = ("transfer", "query")


class Step(NamedTuple):
    probe: str
    budget: float | None

    def __str__(self) -> str:
        return self.probe if self.budget is None else f"{self.probe}={self.budget:g}"

    def is_named(self, name: str) -> bool:
        probe, equals, budget = name.partition("=")
        try:
            return probe == self.probe and (not equals or float(budget) == self.budget)
        except ValueError:
            return False


def everything(audit: Audit) -> list[Step]:
    """All that this victim allows."""
    allowed = {name: probe for name, probe in PROBES.items() if probe.needs <= audit.victim.access}
    return [Step(name, budget) for name, probe in allowed.items() for budget in probe.budgets(audit.settings)]


def references(audit: Audit) -> list[Step]:
    if audit.victim.access == Access.SCORES:
        return [Step(name, REFERENCE_BUDGET) for name in WITHOUT_GRADIENTS]
    return [step for step in everything(audit) if tuple(step) in REFERENCE_ATTACKS]


def choose(audit: Audit, names: Iterable[str]) -> list[Step]:
    """A name is `reference`, a probe at all its budgets, or one of them, as in `pgd=1`."""
    offered, chosen = everything(audit), []
    for name in names:
        found = references(audit) if name == REFERENCE else [s for s in offered if s.is_named(name)]
        if not found:
            raise InputError(f"This audit has no {name!r}. Choose among {REFERENCE}, {', '.join(map(str, offered))}.")
        chosen += found
    return list(dict.fromkeys(chosen))


def carry_out(audit: Audit, steps: Sequence[Step], split: str) -> Iterator[Finding]:
    """No attack, then each step, then the worst case per clip if every reference attack was among them."""
    victim, reference = audit.victim, references(audit)
    outcomes = [victim.tandem.unchanged(audit.spoofs(split))]
    yield audit.finding(NONE, None, outcomes[0], NONE)
    for number, step in enumerate(steps, start=1):
        print(f"Auditing {split}, {number} of {len(steps)}: {step}", file=sys.stderr)
        probe = PROBES[step.probe]
        changed, as_audio, other_seeds = probe.run(audit, split, step.budget)
        yield audit.finding(step.probe, step.budget, changed, probe.threat)
        if as_audio:
            yield audit.finding(f"{step.probe}-audio", step.budget, as_audio, probe.threat)
        outcomes += [changed, *other_seeds] if step in reference else []
    if set(reference) <= set(steps):
        threat = PROBES[reference[0].probe].threat
        yield audit.finding(WORST_CASE, None, _worst_per_clip(victim.tandem, outcomes, split), threat)


def _worst_per_clip(tandem: Tandem, outcomes: Sequence[Changed], split: str) -> Changed:
    """The highest PAD score of each clip, with the embedding of an attack that passed the tandem, if one did."""
    rows, scores, passed = outcomes[0].rows, np.stack([changed.pad_scores for changed in outcomes]), []
    for changed in outcomes:
        scored = tandem.score(split, changed)
        passed.append(np.isin(rows, scored.trial_rows[np.isfinite(scored.tandem(tandem.deployed_thresholds))]))
    chosen = np.where(np.any(passed, axis=0), np.argmax(passed, axis=0), scores.argmax(0))
    embeddings = np.stack([changed.embeddings for changed in outcomes])[chosen, np.arange(len(rows))]
    return Changed(rows, scores.max(0), embeddings)
