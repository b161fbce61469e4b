"""The optional speakers.csv, which gives each speaker's gender."""

import unicodedata
from collections.abc import Collection
from pathlib import Path

from ganba.corpus.listing import Gender
from ganba.errors import InputError
from ganba.metrics.cells import plain
from ganba.tables import Table, read_table

GENDER_FILE = "speakers.csv"
GENDER_WORDS: dict[str, Gender] = {"f": "f", "female": "f", "m": "m", "male": "m"}

_UNKNOWN_WORDS = ("", "-", "?", "u", "unknown", "other", "na", "n/a")
# Headings as `plain` leaves them, the most specific first.
_SPEAKER_HEADINGS = ("speaker", "speakerid", "id", "name")
_GENDER_HEADINGS = ("gender", "sex")


def read_genders(folder: Path, speakers: Collection[str]) -> dict[str, Gender]:
    """The gender of each speaker that the folder's speakers.csv lists; nothing if there is no such file."""
    path = next((path for path in sorted(folder.iterdir()) if path.name.lower() == GENDER_FILE), None)
    if path is None:
        return {}
    table, names, words = _columns(read_table(path))
    speaker_named = {_composed(speaker): speaker for speaker in speakers}
    genders: dict[str, Gender] = {}
    strangers = []
    for row, (name, word) in enumerate(zip(names, words, strict=True)):
        if word.lower() not in (*GENDER_WORDS, *_UNKNOWN_WORDS):
            raise table.error(row, f"unknown gender {word!r}. Write f or m, or leave it empty.")
        gender, speaker = GENDER_WORDS.get(word.lower(), ""), speaker_named.get(_composed(name))
        if speaker is None:
            strangers.append(row)
        elif genders.setdefault(speaker, gender) != gender:
            raise table.error(row, f"{name!r} has another gender on an earlier line. Keep one of them.")
    # Spare rows alone mean a subset, and unlisted speakers alone unknown genders. Both at once mean a misspelling.
    unlisted = sorted(set(speakers) - set(genders))
    if strangers and unlisted:
        raise table.error(
            strangers[0],
            f"there is no speaker {names[strangers[0]]!r}, while {unlisted[0]!r} has no row. "
            "Spell each name as the corpus does, with any leading zeros.",
        )
    return genders


def _columns(table: Table) -> tuple[Table, list[str], list[str]]:
    """The rows below the header, and their speaker and gender cells. Anything above the header is a title."""
    candidates = [(table, range(len(table.rows))), *((headed, range(1)) for headed in table.with_comment_as_header())]
    for headed, index in ((headed, index) for headed, indices in candidates for index in indices):
        row = headed.rows[index]
        headings = [plain(cell) for cell in row]
        speaker = [headings.index(heading) for heading in _SPEAKER_HEADINGS if heading in headings]
        gender = [headings.index(heading) for heading in _GENDER_HEADINGS if heading in headings]
        if speaker and gender:
            body = headed.after(index)
            for number, cells in enumerate(body.rows):
                if any(cells[len(row) :]):
                    raise body.error(number, "there are more cells than headings. Quote a name that holds a comma.")
            padded = [(*cells, *[""] * len(row)) for cells in body.rows]
            return body, [cells[speaker[0]] for cells in padded], [cells[gender[0]] for cells in padded]
    raise InputError(f"{table.path} has no header with the columns speaker and gender. Start it with speaker,gender.")


def _composed(name: str) -> str:
    # macOS spells an accent in a file name with two code points, and an editor with one.
    return " ".join(unicodedata.normalize("NFC", name).split())
