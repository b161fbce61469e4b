"""A table of paths and labels."""

import os
from pathlib import Path

from ganba.corpus.external import find_files
from ganba.corpus.genders import GENDER_HEADINGS, read_gender
from ganba.corpus.headed import Headed, composed, find_headed
from ganba.corpus.labelled.recording import Recording
from ganba.corpus.words import as_bonafide, as_split, known
from ganba.metrics.cells import as_number
from ganba.metrics.choices import SAMPLE_ROWS
from ganba.tables import Table

_HEADINGS = {
    "path": "path filepath audiopath wavpath file filename audiofile wavfile flacfilename audio wav clip recording "
    "utterance utteranceid utt uttid",
    "label": "label cmlabel truelabel groundtruth truth key class",
    "speaker": "speaker speakerid speakername spk spkid",
    "gender": " ".join(GENDER_HEADINGS),
    "method": "method attacklabel attack attackid attacktype system systemid generator",
    "group": "group page source",
    "split": "split partition subset set",
}


def with_header(table: Table) -> Headed | None:
    return find_headed(table, {role: words.split() for role, words in _HEADINGS.items()}, ("path", "label"))


def read_headed(headed: Headed) -> list[Recording]:
    table, labels = headed.body, _labels(headed)
    speakers, methods, groups = (
        [known(composed(cell)) for cell in headed.column(role)] for role in ("speaker", "method", "group")
    )
    genders, splits, recordings = headed.column("gender"), headed.column("split"), []
    for row, path in enumerate(_paths(table, headed.column("path"))):
        if known(splits[row]) and not as_split(splits[row]):
            raise table.error(row, f"unknown split {splits[row]!r}. Write train, dev or eval, or leave it empty.")
        name, gender = name_below(table.path.parent, path), read_gender(table, row, genders[row])
        recordings.append(
            Recording(name, path, labels[row], speakers[row], gender, methods[row], groups[row], as_split(splits[row]))
        )
    return recordings


def name_below(folder: Path, path: Path) -> str:
    """Never absolute, and without `..`, since other commands write files under a clip's name."""
    return "/".join(part for part in Path(os.path.relpath(path, folder)).parts if part != "..")


def _labels(headed: Headed) -> list[bool]:
    table, columns = headed.body, headed.columns["label"]
    in_words = {
        heading: cells
        for heading, cells in columns.items()
        if any(as_bonafide(cell) is not None for cell in cells[:SAMPLE_ROWS])
    }
    (heading, cells), *others = (in_words or columns).items()
    labels = []
    for row, cell in enumerate(cells):
        if (label := as_bonafide(cell)) is None:
            is_flag = as_number(cell) is not None or cell.lower() in ("true", "false", "yes", "no")
            doubt = ", which means bona fide in some data sets and spoof in others" if is_flag else ""
            raise table.error(row, f"unknown label {cell!r}{doubt}. Write bonafide or spoof (or real or fake).")
        for other, theirs in others if in_words else ():
            if as_bonafide(theirs[row]) is (not label):
                raise table.error(row, f"the columns {heading!r} and {other!r} disagree. Keep the one that is true.")
        labels.append(label)
    return labels


def _paths(table: Table, cells: list[str]) -> list[Path]:
    """From the table's folder. A name that is not there is looked for below it, with or without its extension."""
    if "" in cells:
        raise table.error(cells.index(""), "the path is empty.")
    folder, names = table.path.parent, [cell.replace("\\", "/") for cell in cells]
    # Unlike Path's, these functions raise nothing on a name such as ~x or one that is too long.
    paths = [folder / os.path.expanduser(name) for name in names]  # noqa: PTH111
    if absent := [row for row, path in enumerate(paths) if not os.path.isfile(path)]:  # noqa: PTH113
        found = find_files([names[row] for row in absent], [folder])
        if missing := [row for row in absent if names[row] not in found]:
            raise table.error(
                missing[0],
                f"there is no file {cells[missing[0]]!r} ({len(missing)} missing in all). "
                f"Give each path whole, or from the table's folder, {folder}.",
            )
        for row in absent:
            paths[row] = found[names[row]]
    return paths
