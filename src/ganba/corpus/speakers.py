"""A folder of recordings with one sub-folder per speaker."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ganba.audio.files import is_audio_name, sort_files, visible_entries, warn_of_skipped
from ganba.corpus.genders import GENDER_FILE, read_genders
from ganba.corpus.listing import Gender
from ganba.corpus.words import as_bonafide
from ganba.errors import InputError


@dataclass(frozen=True)
class Speaker:
    name: str
    gender: Gender
    clips: tuple[Path, ...]


def read_speakers(folder: Path, known_files: Collection[str] = ()) -> list[Speaker]:
    """The speakers, sorted by name, with the clips at any depth of their sub-folders.

    Any other file is named in a warning, unless it is speakers.csv or one of `known_files`.
    """
    entries = visible_entries(folder)
    loose = [entry.name for entry in entries if not entry.is_dir() and is_audio_name(entry.name)]
    if loose:
        raise InputError(
            f"{folder} has {len(loose)} audio file(s) of no speaker, such as {loose[0]}. "
            "Move each recording into a sub-folder named after its speaker."
        )
    audio, others = sort_files(folder)
    _refuse_spoofs(folder, audio)
    warn_of_skipped(folder, [path for path in others if path.name.lower() not in (GENDER_FILE, *known_files)])
    clips: dict[str, list[Path]] = {entry.name: [] for entry in entries if entry.is_dir()}
    depth = len(folder.parts)
    for clip in audio:
        clips[clip.parts[depth]].append(clip)
    names = [name for name in clips if clips[name]]
    if not names:
        raise InputError(f"Looked in {folder} for one sub-folder of audio per speaker, and found {contents(folder)}.")
    if without_audio := [name for name in clips if not clips[name]]:
        logging.getLogger(__name__).warning("No audio, so not speakers, in %s: %s", folder, ", ".join(without_audio))
    genders = read_genders(folder, names)
    return [Speaker(name, genders.get(name, ""), tuple(clips[name])) for name in names]


def _refuse_spoofs(folder: Path, audio: list[Path]) -> None:
    for parent in dict.fromkeys(clip.parent for clip in audio):
        if any(as_bonafide(name) is False for name in parent.relative_to(folder).parts):
            raise InputError(
                f"{parent} holds spoofs, by its name, but every clip in a folder of speakers counts as bona fide. "
                f"Give {folder} as --labelled instead (labelled.paths in params.yaml), or move the spoofs out of it."
            )


def contents(folder: Path) -> str:
    """The first few things in a folder, for a message about a wrong one."""
    names = [entry.name + ("/" if entry.is_dir() else "") for entry in visible_entries(folder)]
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "") or "nothing"
