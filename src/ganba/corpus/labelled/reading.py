"""Each path of `--labelled`, in whichever form it has, as one list of recordings."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ganba.audio.files import is_audio_name
from ganba.corpus.labelled.folder import read_folder
from ganba.corpus.labelled.protocol import read_headerless
from ganba.corpus.labelled.recording import Recording
from ganba.corpus.labelled.table import read_headed, with_header
from ganba.corpus.words import as_split
from ganba.errors import InputError
from ganba.tables import read_table


def read_labelled(paths: Sequence[Path]) -> list[Recording]:
    """Each recording's name starts with that of its source, which is the name of its table or folder."""
    recordings = []
    for path, source, split in zip(paths, _source_names(paths), held_out_by_name(paths), strict=True):
        recordings += [
            replace(one, name=f"{source}/{one.name}", source=source, split=one.split or split) for one in _read(path)
        ]
    first_seen: dict[str, Recording] = {}
    for one in recordings:
        if (first := first_seen.setdefault(os.path.normpath(one.path), one)) is not one:
            places = " and ".join(dict.fromkeys([first.source, one.source]))
            raise InputError(f"{one.path} is listed twice, in {places}. Keep one of them.")
    return recordings


def _read(path: Path) -> list[Recording]:
    if path.is_dir():
        return read_folder(path)
    if not path.is_file() or is_audio_name(path.name):
        raise InputError(f"The labelled data {path} is no table or folder. Correct labelled.paths or --labelled.")
    table = read_table(path)
    return read_headed(headed) if (headed := with_header(table)) else read_headerless(table)


def _source_names(paths: Sequence[Path]) -> list[str]:
    """As few of each path's last parts as tell them all apart."""
    for length in range(1, max((len(path.parts) for path in paths), default=1) + 1):
        names = ["/".join(path.parts[1:][-length:]) for path in paths]
        if len(set(names)) == len(names):
            return names
    raise InputError("The same labelled table or folder is given twice. Give it once.")


def splits_by_name(paths: Sequence[Path]) -> list[str]:
    words = [set(filter(None, map(as_split, re.split(r"[\W_]", path.name)))) for path in paths]
    return [found.pop() if len(found) == 1 else "" for found in words]


def held_out_by_name(paths: Sequence[Path]) -> list[str]:
    """Beside a train.csv, a test.csv is not meant to be trained on."""
    named = splits_by_name(paths)
    return [split if "train" in named and split != "train" else "" for split in named]
