"""Decode a listing's audio once, into the manifest and the packed 16-bit store."""

import hashlib
import json
import logging
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.decode import decode_int16
from ganba.corpus.listing import Listing, check_listing
from ganba.corpus.manifest import (
    AUDIO_FOLDER,
    ENROLMENT,
    FORMAT_VERSION,
    HEADER_FILE,
    LABELLED_VERSION,
    MANIFEST,
    ORIGINS,
    TRIALS,
)
from ganba.corpus.store import write_store
from ganba.errors import InputError
from ganba.progress import track

MIN_SECONDS = 0.2

_FILES_PER_TASK = 16
# Threads queue for the GIL between FFmpeg's packets, but processes take a moment to start.
_FILES_WORTH_PROCESSES = 3000
# One process writes all that they decode.
_MAX_WORKERS = 8

Clip = NDArray[np.int16]


def ingest(listing: Listing, folder: Path, decoded: Sequence[Clip] = ()) -> None:
    """Write the corpus that `Corpus(folder)` opens. `decoded` stands in for the files of the last utterances."""
    check_listing(listing)
    digest = hashlib.sha256()
    paths = [utterance.path for utterance in listing.utterances[: len(listing.utterances) - len(decoded)]]

    def clips() -> Iterator[Clip]:
        yield from decode_all(paths, digest.update)
        for clip in decoded:
            digest.update(hashlib.sha256(clip.data).digest())
            yield clip
        # An earlier corpus is about to be replaced. The header returns last, so a mix of the two never opens.
        (folder / HEADER_FILE).unlink(missing_ok=True)

    write_store(folder / AUDIO_FOLDER, clips())
    _write_tables(listing, folder)
    tables, version = [MANIFEST, ENROLMENT, TRIALS], FORMAT_VERSION
    if any(utterance.source for utterance in listing.utterances):
        ORIGINS.write(folder, ((utterance.source, utterance.group) for utterance in listing.utterances))
        tables, version = [*tables, ORIGINS], LABELLED_VERSION
    for table in tables:
        digest.update((folder / table.file).read_bytes())
    header = {"version": version, "fingerprint": digest.hexdigest()}
    (folder / HEADER_FILE).write_bytes(json.dumps(header).encode())


def _write_tables(listing: Listing, folder: Path) -> None:
    manifest = (
        (u.name, u.speaker, u.gender, u.split, u.attack, u.environment, "enrolment" if u.is_enrolment else "protocol")
        for u in listing.utterances
    )
    MANIFEST.write(folder, manifest)
    ENROLMENT.write(folder, ((e.split, e.model, e.speaker, name) for e in listing.enrolment for name in e.utterances))
    TRIALS.write(folder, ((t.split, t.model, t.utterance, t.key) for t in listing.trials))


def decode_all(paths: Sequence[Path], add_to_hash: Callable[[bytes], None] = lambda _: None) -> Iterator[Clip]:
    """The clips in order. After a problem the rest are only checked, so that one run names everything to mend."""
    present, problems = [], []
    for path in paths:
        if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            present.append(path)
        else:
            problems.append(f"{path} is missing.")
    if problems and present:
        logging.getLogger(__name__).warning(
            "%s With %d missing in all, ingest will fail; checking the other files first.", problems[0], len(problems)
        )
    for result in track(_load_all(present), "Decoding", len(present)):
        if isinstance(result, str):
            problems.append(result)
        elif not problems:
            clip, clip_hash = result
            add_to_hash(clip_hash)
            yield clip
    if problems:
        raise InputError(
            f"{len(problems)} of {len(paths)} audio files cannot be used. Restore them, or take them out of the corpus:"
            + "".join(f"\n  {problem}" for problem in problems)
        )


def _load_all(paths: Sequence[Path]) -> Iterator[tuple[Clip, bytes] | str]:
    """The results in order. Decoding stays only a few tasks ahead of the writer, so a slow disk cannot fill memory."""
    workers = min(cpu_count(), _MAX_WORKERS)
    executor = ThreadPoolExecutor if len(paths) < _FILES_WORTH_PROCESSES else ProcessPoolExecutor
    pending: deque[Future[list[tuple[Clip, bytes] | str]]] = deque()
    with executor(workers) as pool:
        for start in range(0, len(paths), _FILES_PER_TASK):
            pending.append(pool.submit(_load_many, paths[start : start + _FILES_PER_TASK]))
            if len(pending) > 3 * workers:
                yield from pending.popleft().result()
        for task in pending:
            yield from task.result()


def _load_many(paths: Sequence[Path]) -> list[tuple[Clip, bytes] | str]:
    return [_load(path) for path in paths]


def _load(path: Path) -> tuple[Clip, bytes] | str:
    """A clip and its hash, or what is wrong with the file."""
    try:
        clip = decode_int16(path)
    except InputError as error:
        return str(error)
    if len(clip) < MIN_SECONDS * SAMPLE_RATE:
        return f"{path} lasts {len(clip) / SAMPLE_RATE:.3f} s, less than the minimum of {MIN_SECONDS} s."
    return clip, hashlib.sha256(clip.data).digest()
