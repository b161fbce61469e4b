"""Which column holds what, in a file without a header: the layouts of the challenges."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ganba.errors import InputError
from ganba.metrics.cells import as_key, as_number
from ganba.metrics.choices import SAMPLE_ROWS, Choice, holds_labels, holds_measurements, holds_numbers, labels_disagree
from ganba.tables import Row, Table

# `_` is a column that no metric needs. Among equally good fits, the first wins.
_LAYOUTS = (
    "name score",
    "name key",
    "key score",
    "score key",
    "name key score",
    "name score key",
    "speaker name score",
    "speaker name key",
    "name attack key score",  # 2019 scores
    "speaker name attack key",  # 2019 ASV trials
    "speaker name score key",  # a-DCF scores
    "speaker name environment attack key",  # 2019 protocols
    "speaker name attack key score",  # SASV 2022 scores
    "speaker name environment attack key score",  # 2019 baselines' scores
    "speaker name _ _ attack key _ subset",  # 2021 LA keys
    "speaker name _ _ _ _ _ attack key _",  # ASVspoof 5 protocols
    "speaker name environment _ _ _ _ _ _ key _ subset",  # 2021 PA keys
    "speaker name _ _ attack key _ subset _ _ _ _ _",  # 2021 DF keys
)


def roles_by_layout(table: Table, score: Choice, label: Choice) -> tuple[Table, list[str]]:
    """The table, less any columns that a choice rules out, and the role of each column."""
    table, roles = _match_layout(table)
    width = len(roles) or len(table.rows[0])
    chosen = {"score": score.position(table, None, width), "key": label.position(table, None, width)}
    if not roles and chosen == {"score": None, "key": None}:
        raise _unknown_layout(table)
    table.require_width(width)
    roles = roles or ["_"] * width
    dropped: set[int] = set()
    for role, what, choice, rivals in (
        ("score", "score", score, _possible_scores(table, roles)),
        ("key", "label", label, _possible_labels(table, roles)),
    ):
        if chosen[role] is not None:
            dropped |= set(rivals) - {chosen[role]}
        elif len(rivals) > 1 and choice.needed:
            raise choice.doubt(table, what, [f"{at + 1} ({table.rows[0][at]!r})" for at in rivals])
        elif len(rivals) > 1 and role in roles:
            dropped |= set(rivals)
    kept = [at for at in range(width) if at not in dropped]
    if dropped:
        table = replace(table, rows=[tuple(row[at] for at in kept) for row in table.rows])
        roles = best_layout(table.rows[:SAMPLE_ROWS])[1]
    placed = dict(zip(kept, roles, strict=False))
    if not roles or any(at is not None and placed.get(at) != role for role, at in chosen.items()):
        raise _unknown_layout(table)
    return table, roles


def _unknown_layout(table: Table) -> InputError:
    return table.error(
        0,
        f"{' | '.join(table.rows[0])[:200]!r} fits no known layout. Give the file a header that names its "
        "columns, such as filename, label, attack and score.",
    )


def _possible_scores(table: Table, roles: list[str]) -> list[int]:
    return [
        at
        for at, role in enumerate(roles)
        if (holds_numbers(table, at) if role == "score" else holds_measurements(table, at))
    ]


def _possible_labels(table: Table, roles: list[str]) -> list[int]:
    in_words = [at for at in range(len(roles)) if holds_labels(table, at)]
    if not in_words:
        return []
    label = next((at for at in in_words if roles[at] == "key"), in_words[-1])
    return [at for at, role in enumerate(roles) if at == label or labels_disagree(table, label, at, role == "attack")]


def _match_layout(table: Table) -> tuple[Table, list[str]]:
    sample = table.rows[:SAMPLE_ROWS]
    fit, roles = best_layout(sample)
    # `paste protocol scores` mixes spaces with tabs, and leaves the label inside a cell.
    words = [tuple(" ".join(row).split()) for row in sample]
    if words != list(sample):
        word_fit, word_roles = best_layout(words)
        if word_fit > fit or (word_fit == fit and "key" in word_roles and "key" not in roles):
            table, fit, roles = table.split_on_spaces(), word_fit, word_roles
    return table, roles


def best_layout(sample: Sequence[Row]) -> tuple[float, list[str]]:
    """The layout of the usual width whose labels and scores fit best, and the share of them that do."""
    width = Counter(map(len, sample)).most_common(1)[0][0]
    rows = [row for row in sample if len(row) == width]
    parsers = {"key": as_key, "score": as_number}
    best: tuple[float, int, list[str]] = (0.0, 0, [])
    for roles in (layout.split() for layout in _LAYOUTS if len(layout.split()) == width):
        fits = [parsers[role](row[at]) is not None for row in rows for at, role in enumerate(roles) if role in parsers]
        # Counting, not averaging, prefers the layout that explains more columns and survives a few bad cells.
        if sum(fits) > best[1]:
            best = (sum(fits) / len(fits) * len(rows) / len(sample), sum(fits), roles)
    return best[0], best[2]
