"""Numbers as the cells of a table."""

from collections.abc import Callable, Iterable, Sequence

from ganba.evaluation.results import Labels
from ganba.report import names
from ganba.report.blocks import Table
from ganba.report.outcomes import Measure, Outcome
from ganba.report.published import Published

MISSING = "–"
PUBLISHED = "(published)"
Key = tuple[str, Callable[[Labels], str]]

PAD: Key = ("PAD", names.detector_of)
ASV: Key = ("ASV", lambda labels: names.system(labels.asv))
ATTACK: Key = ("Attack", names.attack_of)
DEFENCE: Key = ("Defence", names.defence_of)
STUDENT: Key = ("Student", lambda labels: names.system(labels.student))


def number(measure: Measure | None, figure: str = "") -> str:
    if measure is None:
        return MISSING
    digits = (
        4
        if "tdcf" in figure
        else {"perturbation_rms": 3, "speaker_cosine": 3, "queries": 0, "spoofs": 0}.get(figure, 2)
    )
    return " ± ".join(f"{value:,.{digits}f}" for value in (measure.mean, measure.spread) if value is not None)


def cell(outcome: Outcome | None, figure: str) -> str:
    return number(outcome.measure(figure) if outcome else None, figure)


def outcome_table(
    title: str,
    outcomes: Iterable[Outcome | None],
    keys: Sequence[Key],
    figures: Sequence[str],
    note: str = "",
    published: Callable[[Labels], Published] | None = None,
) -> Table:
    """A row for each outcome that exists, and a column for each figure that any has, with the paper's beside it."""
    present = [outcome for outcome in outcomes if outcome]
    theirs = [published(outcome.labels) if published else {} for outcome in present]
    columns = {heading: [name(outcome.labels) for outcome in present] for heading, name in keys}
    for figure in figures:
        if any(outcome.measure(figure) for outcome in present):
            columns[names.HEADINGS[figure]] = [cell(outcome, figure) for outcome in present]
        if any(figure in row for row in theirs):
            cells = [number(Measure.of([row.get(figure)]), figure) for row in theirs]
            columns[f"{names.HEADINGS[figure]} {PUBLISHED}"] = cells
    return Table(
        title, list(columns), list(zip(*columns.values(), strict=True)), len(keys), f"{note} {basis(present)}".strip()
    )


def basis(outcomes: Sequence[Outcome]) -> str:
    """How many clips a table rests on."""
    samples: dict[bool, set[str]] = {}
    for outcome in outcomes:
        samples.setdefault(outcome.origin.startswith("audit"), set()).add(cell(outcome, "spoofs"))
    counts = {key: " or ".join(sorted(found, key=lambda text: (len(text), text))) for key, found in samples.items()}
    lines = [f"Each row rests on {counts[False]} spoofs; an attack may take only a sample."] if False in counts else []
    if True in counts:
        lines.append(
            f"The audit takes its own {counts[True]} spoofs and its own PGD, so its figures differ from others."
        )
    return " ".join(lines)
