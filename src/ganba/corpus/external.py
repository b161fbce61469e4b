"""Another database to evaluate on: a countermeasure protocol and a folder of audio."""

import logging
from collections import defaultdict
from pathlib import Path

from ganba.audio.files import audio_below, is_audio_name
from ganba.corpus.listing import NONE, Listing, Utterance
from ganba.corpus.speakers import contents
from ganba.errors import InputError
from ganba.metrics.protocol import read_protocol


def read_external(protocol: Path, audio_folder: Path, subset: str | None = None) -> Listing:
    """The utterances of the protocol, in the eval split. One that names no speaker is a speaker of its own.

    Of keys with subsets, as ASVspoof 2021's, `eval` is kept unless `subset` names another, or `all`.
    """
    listed = read_protocol(protocol, subset)
    log = logging.getLogger(__name__)
    if len(listed.subsets) > 1:
        log.warning("The subsets %s of %s are pooled.", ", ".join(listed.subsets), protocol)
    elif listed.left_out and subset is None:
        log.warning("Kept the eval subset of %s, and left out %d utterance(s) of others.", protocol, listed.left_out)
    paths = _find_files(listed.names, audio_folder)
    speakers = listed.speakers or listed.names
    environments = listed.environments or [NONE] * len(paths)
    rows = zip(listed.names, paths, speakers, listed.attacks, environments, strict=True)
    return Listing(
        tuple(
            Utterance(name, path, speaker, "eval", attack=attack, environment=environment)
            for name, path, speaker, attack, environment in rows
        )
    )


def _find_files(names: list[str], folder: Path) -> list[Path]:
    """The file of each name, which is a file name or a path below the folder, with or without its extension."""
    files, suffix = defaultdict(list), ""
    for path in audio_below(folder):
        relative, suffix = path.relative_to(folder).as_posix(), path.suffix
        for spelling in {path.stem, path.name, relative, relative.removesuffix(suffix)}:
            files[spelling].append(path)
    if files.keys().isdisjoint(names):
        raise InputError(
            f"Looked below {folder} for the protocol's audio, such as {names[0]}, and found {contents(folder)}. "
            "Give the folder that holds it."
        )
    if ambiguous := next((name for name in names if len(files.get(name, ())) > 1), None):
        raise InputError(
            f"The utterance {ambiguous} could be {' or '.join(map(str, files[ambiguous]))}. "
            "Keep one of them, or give its path and extension in the protocol."
        )
    # A name without a file gets the path that it would have, and ingest reports it with the unreadable ones.
    return [
        files[name][0] if name in files else folder / (name if is_audio_name(name) else name + suffix) for name in names
    ]
