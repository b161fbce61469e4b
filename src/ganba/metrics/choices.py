"""Columns that could each be the label, or each the score: how they are noticed, and how a user chooses one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ganba.errors import InputError
from ganba.metrics.cells import Key, as_key, as_number, plain
from ganba.tables import Row, Table

SAMPLE_ROWS = 50


@dataclass(frozen=True)
class Choice:
    """The column that a user named with `option`, by its heading or its number from 1, if they named one.

    Where this file is not the one that gives the labels, or the scores, they are not `needed` and a doubt drops them.
    """

    option: str = ""
    column: str | None = None
    needed: bool = True

    def names_one_of(self, headings: Row) -> bool:
        return self.column is not None and not self.column.isdecimal() and plain(self.column) in map(plain, headings)

    def position(self, table: Table, headings: Row | None, width: int) -> int | None:
        if self.column is None:
            return None
        if self.column.isdecimal() and 1 <= int(self.column) <= width:
            return int(self.column) - 1
        for spelling in (str, plain):
            found = [at for at, heading in enumerate(headings or ()) if spelling(heading) == spelling(self.column)]
            if len(found) == 1:
                return found[0]
        known = f"one of its headings ({', '.join(headings)}) or " if headings else ""
        raise InputError(
            f"{self.option} {self.column}: {table.path} has no single such column. "
            f"Give {known}a number from 1 to {width}."
        )

    def doubt(self, table: Table, what: str, columns: Sequence[str]) -> InputError:
        """The refusal, at the table's first row."""
        advice = f"Choose one with {self.option}" if self.option else "Keep one of them"
        return table.error(0, f"the columns {' and '.join(columns)} could each be the {what}. {advice}.")


NO_CHOICE = Choice()
NOT_NEEDED = Choice(needed=False)


def holds_labels(table: Table, position: int) -> bool:
    return _mostly(table, position, as_key)


def holds_numbers(table: Table, position: int) -> bool:
    return _mostly(table, position, as_number)


def holds_measurements(table: Table, position: int) -> bool:
    """Numbers that are not identifiers: some have a sign, a fraction or an exponent."""
    return holds_numbers(table, position) and any(
        not row[position].replace("_", "").isdecimal() and as_number(row[position]) is not None for row in table.rows
    )


def labels_disagree(table: Table, label: int, other: int, flags: bool) -> bool:
    """Whether `other` holds labels that contradict `label`'s. With `flags`, 0 and 1 count, either way round."""
    in_words = holds_labels(table, other)
    if not in_words and not (flags and _mostly(table, other, _as_flag)):
        return False
    pairs = {(row[label], row[other]) for row in table.rows}
    if in_words and holds_labels(table, label):
        return any(_contradict(as_key(first), as_key(second)) for first, second in pairs)
    meanings = {(_meaning(first), _meaning(second)) for first, second in pairs}
    if not in_words and any(_as_flag(second) is None for _, second in pairs):
        return False
    return len(meanings) > len({first for first, _ in meanings})


def _contradict(first: Key | None, second: Key | None) -> bool:
    if first is None or second is None or first == second:
        return False
    # Bona fide agrees with both target and nontarget.
    return Key.SPOOF in (first, second) or Key.BONAFIDE not in (first, second)


def _meaning(cell: str) -> object:
    return key.name if (key := as_key(cell)) is not None else _as_flag(cell) or cell


def _as_flag(cell: str) -> str | None:
    words = {"true": "yes", "yes": "yes", "false": "no", "no": "no"}
    return {1.0: "yes", 0.0: "no", None: words.get(cell.lower())}.get(as_number(cell))


def _mostly(table: Table, position: int, parse: Callable[[str], object]) -> bool:
    sample = table.rows[:SAMPLE_ROWS]
    return 2 * sum(position < len(row) and parse(row[position]) is not None for row in sample) > len(sample)
