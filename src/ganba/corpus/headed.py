"""A user's table whose columns are found by their headings."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ganba.metrics.cells import plain
from ganba.metrics.choices import SAMPLE_ROWS
from ganba.tables import Table


@dataclass(frozen=True)
class Headed:
    """`columns` has the cells below each heading that a role could have, the most specific heading first."""

    body: Table
    columns: dict[str, dict[str, list[str]]]

    def column(self, role: str) -> list[str]:
        """Empty cells, if no column has this role."""
        return next(iter(self.columns[role].values()), [""] * len(self.body.rows))


def find_headed(table: Table, headings: Mapping[str, Sequence[str]], required: Collection[str]) -> Headed | None:
    """Below the first row that heads every required role; anything above is a title. Headings are spelt `plain`."""
    opening = range(min(len(table.rows), SAMPLE_ROWS))
    candidates = [(table, opening), *((headed, range(1)) for headed in table.with_comment_as_header())]
    for headed, index in ((headed, index) for headed, indices in candidates for index in indices):
        header = headed.rows[index]
        found = [plain(cell) for cell in header]
        if any(set(found).isdisjoint(headings[role]) for role in required):
            continue
        body = headed.after(index)
        for number, cells in enumerate(body.rows):
            if any(cells[len(header) :]):
                raise body.error(number, "there are more cells than headings. Quote a name that holds a comma.")
        columns: dict[str, dict[str, list[str]]] = {role: {} for role in headings}
        for role, spellings in headings.items():
            for at in (at for spelling in spellings for at, heading in enumerate(found) if heading == spelling):
                cells_below = [row[at] if at < len(row) else "" for row in body.rows]
                if columns[role].setdefault(header[at], cells_below) != cells_below:
                    raise headed.error(index, f"two columns are headed {header[at]!r}. Rename or remove one.")
        return Headed(body, columns)
    return None


def composed(name: str) -> str:
    # macOS spells an accent in a file name with two code points, and an editor with one.
    return " ".join(unicodedata.normalize("NFC", name).split())
