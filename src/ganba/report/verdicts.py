"""Whether this run's numbers bear a claim out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ganba.report import names
from ganba.report.outcomes import Outcome

BORNE_OUT, NOT_BORNE_OUT, MIXED, NOT_TESTED = "borne out", "not borne out", "mixed", "not tested"
PERFECT_ATTACK, PERFECT_DEFENCE = 100.0, 0.0
# Half of the last digit that the tables show.
_TIE = 0.005
# Within this many points of its limit, a PAD's EER has no room to rank anything.
_SATURATED = 0.5


class Support(Enum):
    FOR = auto()
    AGAINST = auto()
    UNCLEAR = auto()
    UNTESTED = auto()


@dataclass(frozen=True)
class Finding:
    support: Support
    text: str


def exceeds(figure: str, higher: tuple[str, Outcome], lower: tuple[str, Outcome], best: float) -> Finding:
    """Is the first one's figure above the second's? `best` is the PAD EER that the claim's side could at most reach."""
    first, second = higher[1], lower[1]
    (first_low, first_high), (second_low, second_high) = first.interval(figure), second.interval(figure)
    if first_low > second_high:
        support, remark = Support.FOR, "The intervals do not overlap."
    elif first_high < second_low:
        support, remark = Support.AGAINST, "That is the opposite order, and the intervals do not overlap."
    elif all(abs(outcome.mean("eer_pad") - best) <= _SATURATED for outcome in (first, second)):
        support, remark = (
            Support.UNCLEAR,
            f"The PAD's EER saturates near {best:g} % for both, so this cannot rank them.",
        )
    elif abs(first.mean(figure) - second.mean(figure)) < _TIE:
        support, remark = Support.AGAINST, "That is a tie."
    else:
        leaning = "for" if first.mean(figure) > second.mean(figure) else "against"
        doubt = "an interval is missing" if math.isnan(first_low + second_low) else "the intervals overlap"
        support, remark = Support.UNCLEAR, f"That leans {leaning} the claim, but {doubt}."
    values = " against ".join(f"{with_interval(outcome, figure)} {name}" for name, outcome in (higher, lower))
    return Finding(support, f"{names.HEADINGS[figure]} (%): {values}. {remark}")


def verdict(findings: Sequence[Finding]) -> str:
    found = {finding.support for finding in findings}
    if found <= {Support.UNTESTED}:
        return NOT_TESTED
    if found == {Support.FOR}:
        return BORNE_OUT
    return NOT_BORNE_OUT if Support.AGAINST in found and Support.FOR not in found else MIXED


def with_interval(outcome: Outcome, figure: str) -> str:
    low, high = outcome.interval(figure)
    return f"{outcome.mean(figure):.2f}" + ("" if math.isnan(low) else f" ({low:.2f}–{high:.2f})")
