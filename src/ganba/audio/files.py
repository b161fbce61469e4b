"""Which files in a folder are audio."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ganba.errors import InputError

AUDIO_EXTENSIONS = (
    ".3g2", ".3ga", ".3gp", ".3gpp", ".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".awb", ".bwf", ".caf", ".flac",
    ".gsm", ".m4a", ".m4b", ".m4r", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3", ".mp4", ".mpga", ".nist", ".oga",
    ".ogg", ".ogv", ".opus", ".qt", ".rf64", ".snd", ".sph", ".spx", ".wav", ".wave", ".weba", ".webm",
)  # fmt: skip
_MACOS_LITTER = ("._", ".DS_Store", "__MACOSX")
_NAMED_OF_EACH_TYPE = 20


def find_audio(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and in the place of each folder the audio below it, sorted. A folder without any is refused."""
    found: list[Path] = []
    for path in paths:
        files, others = sort_files(path) if path.is_dir() else ([path], [])
        warn_of_skipped(path, others)
        if not files:
            raise InputError(f"{path} holds no audio files. Looked for names that end in {' '.join(AUDIO_EXTENSIONS)}.")
        found += files
    return found


def sort_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The audio files at any depth, and the other files and hidden folders, each sorted. Links are followed."""
    audio: list[Path] = []
    others: list[Path] = []
    for entry in _walk_all(folder, frozenset()):
        if _is_hidden(entry):
            others.append(Path(entry))
        elif not entry.is_dir():
            (audio if is_audio_name(entry.name) else others).append(Path(entry))
    return audio, others


def warn_of_skipped(folder: Path, skipped: Sequence[Path]) -> None:
    """Count and name them by extension, so that a thousand transcripts do not hide one recording."""
    by_extension = defaultdict(list)
    for path in skipped:
        by_extension[path.suffix.lower()].append(path.relative_to(folder).as_posix())
    lines = []
    for extension, names in sorted(by_extension.items()):
        unnamed = len(names) - _NAMED_OF_EACH_TYPE
        more = f" and {unnamed:,} more {extension or 'without an extension'}" if unnamed > 0 else ""
        lines.append(f"\n  {', '.join(names[:_NAMED_OF_EACH_TYPE])}{more}")
    if skipped:
        message = "Skipped %d file(s) in %s as hidden or without an audio extension:%s"
        logging.getLogger(__name__).warning(message, len(skipped), folder, "".join(lines))


def audio_below(folder: Path) -> list[Path]:
    """The audio files at any depth, sorted. Links to folders are followed."""
    return sort_files(folder)[0]


def is_audio_name(name: str) -> bool:
    return name.lower().endswith(AUDIO_EXTENSIONS)


def visible_entries(folder: Path) -> list[os.DirEntry[str]]:
    """What a folder holds, sorted, less hidden files and the litter of macOS archives."""
    return [entry for entry in _entries(folder) if not _is_hidden(entry)]


def walk(folder: Path) -> Iterator[os.DirEntry[str]]:
    """Everything visible below a folder, sorted. Links to folders are followed."""
    return (entry for entry in _walk_all(folder, frozenset()) if not _is_hidden(entry))


def _walk_all(folder: Path, ancestors: frozenset[Path]) -> Iterator[os.DirEntry[str]]:
    real = folder.resolve()
    if real in ancestors:  # A link back up the tree holds nothing new.
        return
    for entry in _entries(folder):
        yield entry
        if entry.is_dir() and not _is_hidden(entry):
            yield from _walk_all(Path(entry), ancestors | {real})


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            kept = [entry for entry in entries if not entry.name.startswith(_MACOS_LITTER)]
    except OSError as error:
        raise InputError(f"Cannot list the folder {folder}: {error.strerror}. Check the path.") from error
    return sorted(kept, key=lambda entry: entry.name)


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    return entry.name.startswith(".")
