"""Which steps an audit takes, which of them are the reference, and what it has to leave out."""

from collections.abc import Iterable
from typing import NamedTuple

from ganba.attacks.victim import Access
from ganba.errors import InputError
from ganba.evaluation.audit.attacker import ATTACKS, Attacker
from ganba.evaluation.audit.harmless import HARMLESS
from ganba.evaluation.results import (
    HALF_PASS,
    ON_SPECTROGRAMS,
    OWN_PADDING,
    PADDING,
    REFERENCE_ATTACKS,
    REFERENCE_BUDGET,
)

REFERENCE = "reference"
WITHOUT_GRADIENTS = tuple(name for name, recipe in ATTACKS.items() if recipe.needs == Access.SCORES)


class Step(NamedTuple):
    """An attack at a budget, or a harmless change."""

    name: str
    budget: float | None

    def __str__(self) -> str:
        return self.name if self.budget is None else f"{self.name}={self.budget:g}"

    def is_named(self, wanted: str) -> bool:
        name, equals, budget = wanted.partition("=")
        try:
            return name == self.name and (not equals or float(budget) == self.budget)
        except ValueError:
            return False


def everything(attacker: Attacker) -> list[Step]:
    """All that tells something of its own about this victim."""
    # On a PAD that takes only audio, the paper's attacks are the gain attacks over again.
    repeats: tuple[str, ...] = () if attacker.victim.takes_spectrograms else ON_SPECTROGRAMS
    repeats += tuple(name for name, recipe in ATTACKS.items() if recipe.is_joint)
    return [step for step in _possible(attacker) if step.name not in repeats]


def _possible(attacker: Attacker) -> list[Step]:
    steps = []
    for name, recipe in ATTACKS.items():
        if recipe.needs <= attacker.victim.access:
            budgets = sorted({recipe.usual, *recipe.budgets(attacker.settings)}) if recipe.usual else [None]
            steps += [Step(name, budget) for budget in budgets]
    steps += [Step(HALF_PASS, None)] if attacker.victim.access > Access.SCORES else []
    return steps + [Step(name, None) for name in (PADDING, OWN_PADDING, *HARMLESS)]


def left_out(attacker: Attacker) -> list[str]:
    """What missing gradients rule out, as sentences for the reader of its figures."""
    access = attacker.victim.access
    names = ", ".join(name for name, recipe in ATTACKS.items() if recipe.needs > access)
    if access == Access.ALL_GRADIENTS:
        return []
    model, more = ("PAD", "") if access == Access.SCORES else ("ASV", ", and the speaker's part of every other attack")
    return [f"The {model} has no gradients, so the audit left out {names}{more}. An informed attacker would do better."]


def references(attacker: Attacker) -> list[Step]:
    if attacker.victim.access == Access.SCORES:
        return [Step(name, REFERENCE_BUDGET) for name in WITHOUT_GRADIENTS] + [Step(PADDING, None)]
    return [Step(*attack) for attack in REFERENCE_ATTACKS]


def choose(attacker: Attacker, names: Iterable[str]) -> list[Step]:
    """A name is `reference`, an attack at all its budgets, or one of them, as in `pgd=1`."""
    offered, chosen = _possible(attacker), []
    for name in names:
        found = references(attacker) if name == REFERENCE else [step for step in offered if step.is_named(name)]
        if not found:
            choices = ", ".join([REFERENCE, *map(str, offered)])
            raise InputError(" ".join([f"This audit has no {name!r}. Choose among {choices}.", *left_out(attacker)]))
        chosen += found
    return list(dict.fromkeys(chosen))
