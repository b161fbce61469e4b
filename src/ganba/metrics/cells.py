"""What the cells of a score file or a protocol mean: labels and numbers, as people spell them."""

import math
import re
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ganba.metrics.curves import Floats
from ganba.tables import Table

NO_ATTACK = "-"


class Key(IntEnum):
    """The truth about a trial. The first three values are the numeric labels of the SASV challenge."""

    SPOOF = 0
    TARGET = 1
    NONTARGET = 2
    BONAFIDE = 3


_WORDS = {key.name.lower(): key for key in Key} | {
    "genuine": Key.BONAFIDE,
    "real": Key.BONAFIDE,
    "spoofed": Key.SPOOF,
    "fake": Key.SPOOF,
    "impostor": Key.NONTARGET,
}
_NUMBERED = {float(key): key for key in (Key.SPOOF, Key.TARGET, Key.NONTARGET)}
_TYPESET = str.maketrans({"−": "-", "∞": "inf", ",": "."})
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def plain(word: str) -> str:
    """A label or a heading without its case and punctuation."""
    return re.sub(r"[\W_]", "", word.lower())


def as_key(cell: str) -> Key | None:
    return _WORDS.get(plain(cell))


def as_number(cell: str) -> float | None:
    try:
        return float(cell.translate(_TYPESET))
    except ValueError:
        return None


def parse_keys(table: Table, cells: list[str], numbered: bool) -> NDArray[np.int8]:
    """Labels as `Key` values. Numbers count only if `numbered`, since 0 means bona fide to some and spoof to others."""
    meanings = {}
    for cell in dict.fromkeys(cells):
        number = as_number(cell)
        key = _NUMBERED.get(number) if numbered and number is not None else as_key(cell)
        if key is None:
            advice = "Use bonafide or spoof, or for speaker trials target, nontarget or spoof."
            if number is not None:
                advice += " Numbers are read only in a sasv_label column: 0 spoof, 1 target, 2 nontarget."
            raise table.error(cells.index(cell), f"unknown label {cell!r}. {advice}")
        meanings[cell] = int(key)
    return np.array([meanings[cell] for cell in cells], dtype=np.int8)


def parse_scores(table: Table, cells: list[str]) -> Floats:
    try:
        scores = np.array(list(map(float, cells)))
    except ValueError:
        scores = np.array([math.nan if (number := as_number(cell)) is None else number for cell in cells])
        if not np.isnan(scores).any():
            _require_decimal_commas(table, cells)
    if np.isnan(scores).any():
        row = int(np.argmax(np.isnan(scores)))
        raise table.error(row, f"the score {cells[row]!r} is not a number. Score the trial, or give -inf to reject it.")
    return scores


def _require_decimal_commas(table: Table, cells: list[str]) -> None:
    rows = [row for row, cell in enumerate(cells) if "," in cell]
    if rows and (any("." in cell for cell in cells) or all(_MAYBE_THOUSANDS.fullmatch(cells[row]) for row in rows)):
        raise table.error(
            rows[0], f"the comma in {cells[rows[0]]!r} could mark decimals or thousands. Write it as in 1234.5."
        )
