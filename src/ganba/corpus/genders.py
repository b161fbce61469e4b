"""The optional speakers.csv, which gives each speaker's gender."""

from collections.abc import Collection
from pathlib import Path

from ganba.corpus.headed import composed, find_headed
from ganba.corpus.listing import Gender
from ganba.corpus.words import known
from ganba.errors import InputError
from ganba.tables import Table, read_table

GENDER_FILE = "speakers.csv"
GENDER_WORDS: dict[str, Gender] = {"f": "f", "female": "f", "m": "m", "male": "m"}

_UNKNOWN_WORDS = ("", "u", "other")
# Headings as `plain` leaves them, the most specific first.
_SPEAKER_HEADINGS = ("speaker", "speakerid", "id", "name")
GENDER_HEADINGS = ("gender", "sex")


def read_genders(folder: Path, speakers: Collection[str]) -> dict[str, Gender]:
    """The gender of each speaker that the folder's speakers.csv lists; nothing if there is no such file."""
    path = next((path for path in sorted(folder.iterdir()) if path.name.lower() == GENDER_FILE), None)
    if path is None:
        return {}
    headings = {"speaker": _SPEAKER_HEADINGS, "gender": GENDER_HEADINGS}
    if (headed := find_headed(read_table(path), headings, required=headings)) is None:
        raise InputError(f"{path} has no header with the columns speaker and gender. Start it with speaker,gender.")
    table, names, words = headed.body, headed.column("speaker"), headed.column("gender")
    speaker_named = {composed(speaker): speaker for speaker in speakers}
    genders: dict[str, Gender] = {}
    strangers = []
    for row, (name, word) in enumerate(zip(names, words, strict=True)):
        gender, speaker = read_gender(table, row, word), speaker_named.get(composed(name))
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


def read_gender(table: Table, row: int, word: str) -> Gender:
    if known(word).lower() not in (*GENDER_WORDS, *_UNKNOWN_WORDS):
        raise table.error(row, f"unknown gender {word!r}. Write f or m, or leave it empty.")
    return GENDER_WORDS.get(word.lower(), "")
