"""A folder with real/ and fake/, at its top or inside a folder for each speaker or split."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ganba.audio.files import sort_files, warn_of_skipped
from ganba.corpus.genders import GENDER_FILE, read_genders
from ganba.corpus.labelled.recording import Recording, identity
from ganba.corpus.speakers import contents
from ganba.corpus.words import as_bonafide, as_split
from ganba.errors import InputError


@dataclass(frozen=True)
class _Place:
    """The folders `above` and `below` the one that gives a clip's label, less any that names a split."""

    path: Path
    is_bonafide: bool | None
    split: str
    above: tuple[str, ...]
    below: tuple[str, ...]


def read_folder(folder: Path) -> list[Recording]:
    audio, others = sort_files(folder)
    places = _all_labelled(folder, [_place(folder, path) for path in audio])
    warn_of_skipped(folder, [path for path in others if path.name.lower() != GENDER_FILE])
    # One sub-folder, such as real/wavs, says nothing about its clips.
    in_real = {identity(place.below[0]) for place in places if place.is_bonafide and place.below}
    in_real = in_real if len(in_real) > 1 else set()
    spoofs = [place for place in places if not place.is_bonafide]
    levels = [at for place in spoofs for at, name in enumerate(place.below) if identity(name) in in_real]
    recordings = [_recording(folder, place, bool(in_real), min(levels, default=None)) for place in places]
    genders = read_genders(folder, {recording.speaker for recording in recordings} - {""})
    return [replace(recording, gender=genders.get(recording.speaker, "")) for recording in recordings]


def _place(folder: Path, path: Path) -> _Place:
    parts = path.relative_to(folder).parts[:-1]
    names = tuple(part for part in parts if not as_split(part))
    split = next(filter(None, map(as_split, parts)), "")
    labels = {at: label for at, name in enumerate(names) if (label := as_bonafide(name)) is not None}
    if len(set(labels.values())) > 1:
        raise InputError(f"The folders of {path} call it both real and fake. Move it to one of them.")
    at = min(labels, default=len(names))
    return _Place(path, labels.get(at), split, names[:at], names[at + 1 :])


def _all_labelled(folder: Path, places: list[_Place]) -> list[_Place]:
    strays = [place for place in places if place.is_bonafide is None]
    if len(strays) == len(places):
        raise InputError(
            f"Looked in {folder} for audio in the folders real/ and fake/, and found {contents(folder)}. "
            "For a table or a protocol, give that file itself."
        )
    if not strays:
        return places
    if not all(place.above and not place.is_bonafide for place in places):
        raise InputError(
            f"{folder} has {len(strays)} audio file(s) in neither real/ nor fake/, such as {strays[0].path}. "
            "Move each into one of them, or out of the folder."
        )
    message = "The speakers in %s have fake/ but no real/, so their %d other clips count as bona fide."
    logging.getLogger(__name__).warning(message, folder, len(strays))
    return [replace(place, is_bonafide=True) if place.is_bonafide is None else place for place in places]


def _recording(folder: Path, place: _Place, real_is_divided: bool, speaker_level: int | None) -> Recording:
    """`speaker_level` is the depth in fake/ at which the sub-folders of real/ come again, and so are speakers."""
    speaker, group, method = "", "", _at(place.below, 0)
    if place.above:
        speaker = place.above[0]
    elif speaker_level is None:
        group = _at(place.below, 0) if place.is_bonafide and real_is_divided else ""
    else:
        speaker = _at(place.below, 0 if place.is_bonafide else speaker_level)
        method = _at(place.below, 0 if speaker_level else 1)
    name, is_bonafide = place.path.relative_to(folder).as_posix(), bool(place.is_bonafide)
    return Recording(name, place.path, is_bonafide, speaker, "", "" if is_bonafide else method, group, place.split)


def _at(names: Sequence[str], level: int) -> str:
    return names[level] if level < len(names) else ""
