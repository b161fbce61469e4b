"""Numbers as the cells of a table."""

from collections.abc import Callable, Iterable, Sequence

from ganba.evaluation.results import Labels
from ganba.report import names
from ganba.report.blocks import Table
from ganba.report.outcomes import Measure, Outcome

MISSING = "–"
Key = tuple[str, Callable[[Labels], str]]

PAD: Key = ("PAD", names.detector_of)
ASV: Key = ("ASV", lambda labels: names.system(labels.asv))
ATTACK: Key = ("Attack", names.attack_of)
DEFENCE: Key = ("Defence", names.defence_of)
STUDENT: Key = ("Student", lambda labels: names.system(labels.student))


def number(measure: Measure | None, figure: str = "") -> str:
    if measure is None:
        return MISSING
    digits = 4 if "tdcf" in figure else {"perturbation_rms": 3, "speaker_cosine": 3, "queries": 0}.get(figure, 2)
    return " ± ".join(f"{value:,.{digits}f}" for value in (measure.mean, measure.spread) if value is not None)


def cell(outcome: Outcome | None, figure: str) -> str:
    return number(outcome.measure(figure) if outcome else None, figure)


def outcome_table(
    title: str, outcomes: Iterable[Outcome | None], keys: Sequence[Key], figures: Sequence[str], note: str = ""
) -> Table:
    """A row for each outcome that exists, and a column for each figure that any of them has."""
    present = [outcome for outcome in outcomes if outcome]
    figures = [figure for figure in figures if any(outcome.measure(figure) for outcome in present)]
    header = [heading for heading, _ in keys] + [names.HEADINGS[figure] for figure in figures]
    rows = [
        [name(outcome.labels) for _, name in keys] + [cell(outcome, figure) for figure in figures]
        for outcome in present
    ]
    return Table(title, header, rows, len(keys), note)
