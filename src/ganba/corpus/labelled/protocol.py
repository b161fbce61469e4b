"""A protocol without a header, such as ASVspoof 2021's or ASVspoof 5's, and the audio that unpacks near it."""

from pathlib import Path

from ganba.corpus.external import find_files, read_subset
from ganba.corpus.labelled.recording import Recording
from ganba.corpus.labelled.table import name_below
from ganba.corpus.words import as_bonafide, known
from ganba.errors import InputError
from ganba.metrics.choices import SAMPLE_ROWS
from ganba.metrics.protocol import UNKNOWN_ATTACK
from ganba.tables import Table

# The keys of 2021 unpack as keys/LA/CM/trial_metadata.txt, beside ASVspoof2021_LA_eval/flac.
_LEVELS_UP = 4
_AUDIO_FOLDERS = ("flac", "flac_*", "ASVspoof*/flac*", "ASVspoof*/ASVspoof*/flac*")
_NARROWEST_OFFICIAL = 5


def read_headerless(table: Table) -> list[Recording]:
    path, width = table.path, len(table.rows[0])
    has_labels = any(as_bonafide(cell) is not None for row in table.rows[:SAMPLE_ROWS] for cell in row)
    # A third or a fourth column could be a speaker, a method or a score.
    if not has_labels or (width != 2 and width < _NARROWEST_OFFICIAL):
        raise InputError(
            f"{path} has no header with the columns path and label, and is no ASVspoof protocol. "
            "Start it with a line that names its columns, such as path,label,speaker."
        )
    listed = read_subset(path, None)
    if listed.speakers is None and width == 2:
        found = find_files(listed.names, [path.parent])
    else:
        near = [folder for above in path.parents[:_LEVELS_UP] for name in _AUDIO_FOLDERS for folder in above.glob(name)]
        found = find_files(listed.names, _first_of_each(near) or [path.parent])
    if missing := [name for name in listed.names if name not in found]:
        raise InputError(
            f"{len(missing)} of the {len(listed.names)} utterances of {path} have no audio, such as {missing[0]}. "
            f"Put it in a folder named flac beside that file, or take out the lines of audio that you lack."
        )
    speakers = listed.speakers or [""] * len(listed.names)
    return [
        Recording(
            name_below(Path(), Path(name)),
            found[name],
            is_bonafide,
            known(speaker),
            method="" if attack == UNKNOWN_ATTACK else known(attack),
        )
        for name, is_bonafide, speaker, attack in zip(
            listed.names, listed.is_bonafide.tolist(), speakers, listed.attacks, strict=True
        )
    ]


def _first_of_each(folders: list[Path]) -> list[Path]:
    return list(dict.fromkeys(folder.resolve() for folder in folders if folder.is_dir()))
