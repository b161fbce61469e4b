"""Another database to evaluate on: a countermeasure protocol and a folder of audio."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ganba.audio.files import audio_below, is_audio_name
from ganba.corpus.listing import NONE, Listing, Utterance
from ganba.corpus.speakers import contents
from ganba.errors import InputError
from ganba.metrics.protocol import Protocol, read_protocol


def read_external(protocol: Path, audio_folder: Path, subset: str | None = None) -> Listing:
    """The utterances of the protocol, in the eval split. One that names no speaker is a speaker of its own.

    Of keys with subsets, as ASVspoof 2021's, `eval` is kept unless `subset` names another, or `all`.
    """
    listed = read_subset(protocol, subset)
    paths = _paths(listed.names, audio_folder)
    speakers = listed.speakers or listed.names
    environments = listed.environments or [NONE] * len(paths)
    rows = zip(listed.names, paths, speakers, listed.attacks, environments, strict=True)
    return Listing(
        tuple(
            Utterance(name, path, speaker, "eval", attack=attack, environment=environment)
            for name, path, speaker, attack, environment in rows
        )
    )


def read_subset(protocol: Path, subset: str | None) -> Protocol:
    """`read_protocol`, with a warning of what it pooled or left out."""
    listed = read_protocol(protocol, subset)
    log = logging.getLogger(__name__)
    if len(listed.subsets) > 1:
        log.warning("The subsets %s of %s are pooled.", ", ".join(listed.subsets), protocol)
    elif listed.left_out and subset is None:
        log.warning("Kept the eval subset of %s, and left out %d utterance(s) of others.", protocol, listed.left_out)
    return listed


def find_files(names: Sequence[str], folders: Sequence[Path]) -> dict[str, Path]:
    """The file of each name that has one: a file name or a path below a folder, with or without its extension."""
    files = defaultdict(list)
    for folder in folders:
        for path in audio_below(folder):
            relative = path.relative_to(folder).as_posix()
            for spelling in {path.stem, path.name, relative, relative.removesuffix(path.suffix)}:
                files[spelling].append(path)
    if ambiguous := next((name for name in names if len(files.get(name, ())) > 1), None):
        raise InputError(
            f"The utterance {ambiguous} could be {' or '.join(map(str, files[ambiguous]))}. "
            "Keep one of them, or give its path and extension in the protocol."
        )
    return {name: files[name][0] for name in names if name in files}


def _paths(names: list[str], folder: Path) -> list[Path]:
    if not (found := find_files(names, [folder])):
        raise InputError(
            f"Looked below {folder} for the protocol's audio, such as {names[0]}, and found {contents(folder)}. "
            "Give the folder that holds it."
        )
    # A name without a file gets the path that it would have, and ingest reports it with the unreadable ones.
    suffix = audio_below(folder)[-1].suffix if len(found) < len(names) else ""
    return [found.get(name) or folder / (name if is_audio_name(name) else name + suffix) for name in names]
