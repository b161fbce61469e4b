"""Score files in the layouts that the ASVspoof 2019 scripts read."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ganba.atomic import replacing
from ganba.metrics.cells import NO_ATTACK
from ganba.metrics.curves import as_scores


def write_cm_scores(
    path: Path, names: Iterable[str], attacks: Iterable[str], is_bonafide: Iterable[bool], scores: ArrayLike
) -> None:
    """Write `utterance attack key score`, with `-` as the attack of bona fide speech."""
    rows = [
        (name, NO_ATTACK, "bonafide", score) if bonafide else (name, attack, "spoof", score)
        for name, attack, bonafide, score in zip(names, attacks, is_bonafide, _spell(scores), strict=True)
    ]
    _write(path, rows)


def write_asv_scores(path: Path, attacks: Iterable[str], keys: Iterable[str], scores: ArrayLike) -> None:
    """Write `source key score`. A key is `target`, `nontarget` or `spoof`; the source is the attack, or `bonafide`."""
    rows = [
        (attack if key == "spoof" else "bonafide", key, score)
        for attack, key, score in zip(attacks, keys, _spell(scores), strict=True)
    ]
    _write(path, rows)


def _spell(scores: ArrayLike) -> list[str]:
    """The shortest text that reads back as the same number, in the scores' own precision."""
    as_scores(scores)  # refuses NaN
    return [str(score) for score in np.ravel(scores)]


def _write(path: Path, rows: Sequence[tuple[str, ...]]) -> None:
    # A bare comma, semicolon or tab in a name would be taken for the file's delimiter.
    awkward = any(mark in cell for row in rows for cell in row for mark in ",;\t")
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file, delimiter=" ", lineterminator="\n", quoting=csv.QUOTE_ALL if awkward else csv.QUOTE_MINIMAL
        )
        writer.writerows(rows)
