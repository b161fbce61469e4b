"""A user's delimited text file as rows with line numbers, however an editor or a spreadsheet saved it."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from operator import itemgetter
from pathlib import Path

from ganba.errors import InputError

Row = tuple[str, ...]

_SAMPLE_LINES = 50
# Quoted text, and a number with a decimal comma between spaces, say nothing about the delimiter.
_NOT_A_DELIMITER = re.compile(r'"[^"]*"|(?<= )[-+]?\d+,\d+(?:[eE][-+]?\d+)?(?= |$)')
_PREAMBLE = re.compile(r'\s*$|#+(\s|$)|"?sep=."?\s*$')


@dataclass(frozen=True)
class Table:
    """Rows of trimmed cells, at least one. `lines[i]` is the line of the file, from 1, that holds `rows[i]`.

    `comments` are the `# ` lines above the first row, by line.
    """

    path: Path
    lines: Sequence[int]
    rows: Sequence[Row]
    comments: Sequence[tuple[int, str]] = ()

    def error(self, row: int, problem: str) -> InputError:
        """The error to raise about `rows[row]`, naming its file and line."""
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def require_width(self, width: int) -> None:
        if set(map(len, self.rows)) == {width}:
            return
        for index, row in enumerate(self.rows):
            if len(row) != width:
                raise self.error(index, f"expected {width} columns but found {len(row)}: {' | '.join(row)[:200]!r}.")

    def column(self, position: int) -> list[str]:
        return list(map(itemgetter(position), self.rows))

    def after(self, row: int) -> "Table":
        """The rows below a header."""
        if row + 1 == len(self.rows):
            raise self.error(row, "there are no rows below this header.")
        return replace(self, lines=self.lines[row + 1 :], rows=self.rows[row + 1 :])

    def with_comment_as_header(self) -> Iterator["Table"]:
        """The table below each comment that has a cell for every column, as NumPy writes a header. Nearest first."""
        width = len(self.rows[0])
        for line, comment in reversed(self.comments):
            # NumPy leaves the header's delimiter to its caller, so it need not be that of the rows.
            for mark in ("\t", ";", ",", None):
                cells = [cell.strip(' \t"') for cell in comment.lstrip("#").strip().split(mark)]
                # The sign may itself head a column of row numbers.
                for header in (cells, [cell for cell in cells if cell], ["#", *cells]):
                    if len(header) == width and (header[0] != "#" or self.rows[0][0].isdecimal()):
                        yield Table(self.path, [line, *self.lines], [tuple(header), *self.rows])
                        break

    def split_on_spaces(self) -> "Table":
        """For files that mix spaces with another delimiter, such as `speaker clip1,clip2`. Empty cells go."""
        return replace(self, rows=[tuple(" ".join(row).split()) for row in self.rows])


def read_table(path: Path) -> Table:
    """Read UTF-8 text delimited by tabs, semicolons, commas or else spaces. A header stays as the first row.

    Blank rows, wholly empty columns and `# ` comments above the first row are left out. Rows may differ in width.
    """
    text = _read_text(path)
    lines = text.split("\n")
    start = next((index for index, line in enumerate(lines) if not _PREAMBLE.match(line)), len(lines))
    comments = [(number, line) for number, line in enumerate(lines[:start], 1) if line.startswith("#")]
    lines = lines[start:]
    delimiter = _find_delimiter(lines)
    if delimiter == " " and '"' not in text:
        rows = list(map(tuple, map(str.split, lines)))
        ends: Sequence[int] = range(start + 1, start + 1 + len(rows))
    else:
        ends, rows = _parse_delimited(path, lines, delimiter, start)
    kept = list(map(any, rows))
    if not any(kept):
        raise InputError(f"{path} is empty.")
    rows = _drop_empty_columns(list(compress(rows, kept)))
    return Table(path, list(compress(ends, kept)), rows, comments[-_SAMPLE_LINES:])


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, 'CSV UTF-8').") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _find_delimiter(lines: list[str]) -> str:
    """The first candidate that most of the opening lines hold. Commas come last, as they can be decimal marks."""
    sample = [_NOT_A_DELIMITER.sub("x", line) for line in islice(filter(None, map(str.strip, lines)), _SAMPLE_LINES)]
    return next((mark for mark in "\t;," if 2 * sum(mark in line for line in sample) > len(sample)), " ")


def _parse_delimited(path: Path, lines: list[str], delimiter: str, skipped: int) -> tuple[list[int], list[Row]]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    ends, rows = [skipped], []
    try:
        for cells in reader:
            rows.append(tuple(map(str.strip, cells)))
            ends.append(skipped + reader.line_num)
    except csv.Error as error:
        raise InputError(f"{path}, line {ends[-1] + 1}: {error}. Check the quotation marks on that line.") from error
    return ends[1:], rows


def _drop_empty_columns(rows: list[Row]) -> list[Row]:
    """Spreadsheets write the empty columns round a table too."""
    width = max(map(len, rows))
    used = [column for column in range(width) if any(len(row) > column and row[column] for row in rows)]
    if len(used) == width:
        return rows
    return [tuple(row[column] for column in used if column < len(row)) for row in rows]
