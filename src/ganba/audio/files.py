"""Which files in a folder are audio."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ganba.errors import InputError

AUDIO_EXTENSIONS = (
    ".aac", ".aif", ".aiff", ".au", ".caf", ".flac", ".m4a", ".mka", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".sph",
    ".wav", ".wave", ".weba", ".webm",
)  # fmt: skip


def find_audio(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and in the place of each folder the audio below it, sorted. A folder without any is refused."""
    found: list[Path] = []
    for path in paths:
        files = audio_below(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} holds no audio files. Looked for names that end in {' '.join(AUDIO_EXTENSIONS)}.")
        found += files
    return found


def audio_below(folder: Path) -> list[Path]:
    """The audio files at any depth, sorted. Links to folders are followed."""
    return [Path(entry) for entry in walk(folder) if is_audio_name(entry.name) and not entry.is_dir()]


def is_audio_name(name: str) -> bool:
    return name.lower().endswith(AUDIO_EXTENSIONS)


def visible_entries(folder: Path) -> list[os.DirEntry[str]]:
    """What a folder holds, sorted, less hidden files and the litter of macOS archives."""
    try:
        with os.scandir(folder) as entries:
            visible = [entry for entry in entries if not entry.name.startswith(".") and entry.name != "__MACOSX"]
    except OSError as error:
        raise InputError(f"Cannot list the folder {folder}: {error.strerror}. Check the path.") from error
    return sorted(visible, key=lambda entry: entry.name)


def walk(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[os.DirEntry[str]]:
    """Everything visible below a folder, sorted. Links to folders are followed."""
    real = folder.resolve()
    if real in ancestors:  # A link back up the tree holds nothing new.
        return
    for entry in visible_entries(folder):
        yield entry
        if entry.is_dir():
            yield from walk(Path(entry), ancestors | {real})
