"""A folder of recordings with one sub-folder per speaker."""

import csv
import logging
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ganba.audio.files import audio_below, is_audio_name, visible_entries
from ganba.corpus.listing import Gender
from ganba.errors import InputError

GENDER_FILE = "speakers.csv"
GENDERS: dict[str, Gender] = {"f": "f", "female": "f", "m": "m", "male": "m", "": "", "-": "", "unknown": ""}


@dataclass(frozen=True)
class Speaker:
    name: str
    gender: Gender
    clips: tuple[Path, ...]


def read_speakers(folder: Path) -> list[Speaker]:
    """The speakers, sorted by name, with the clips at any depth of their sub-folders."""
    entries = visible_entries(folder)
    loose = [entry.name for entry in entries if not entry.is_dir() and is_audio_name(entry.name)]
    if loose:
        raise InputError(
            f"{folder} has {len(loose)} audio file(s) of no speaker, such as {loose[0]}. "
            "Move each recording into a sub-folder named after its speaker."
        )
    clips = {entry.name: tuple(audio_below(folder / entry.name)) for entry in entries if entry.is_dir()}
    names = [name for name in clips if clips[name]]
    if not names:
        raise InputError(f"Looked in {folder} for one sub-folder of audio per speaker, and found {contents(folder)}.")
    if without_audio := [name for name in clips if not clips[name]]:
        logging.getLogger(__name__).warning("No audio, so not speakers, in %s: %s", folder, ", ".join(without_audio))
    genders = read_genders(folder, names)
    return [Speaker(name, genders.get(name, ""), clips[name]) for name in names]


def contents(folder: Path) -> str:
    """The first few things in a folder, for a message about a wrong one."""
    names = [entry.name + ("/" if entry.is_dir() else "") for entry in visible_entries(folder)]
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "") or "nothing"


def read_genders(folder: Path, speakers: list[str]) -> dict[str, Gender]:
    """The genders that the folder's speakers.csv, if it has one, gives to these speakers."""
    path = folder / GENDER_FILE
    if not path.exists():
        return {}
    rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    listed = {_composed(row["speaker"]): GENDERS[row["gender"].lower()] for row in rows}
    return {name: listed[_composed(name)] for name in speakers if _composed(name) in listed}


def _composed(name: str) -> str:
    # macOS spells an accent in a file name with two code points, and an editor with one.
    return unicodedata.normalize("NFC", name).strip()
