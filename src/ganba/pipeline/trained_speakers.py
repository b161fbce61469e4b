"""Who a bundle was trained on, as hashes, so that it is never judged on them."""

import hashlib
import sys
from collections.abc import Sequence

import numpy as np

from ganba.corpus.corpus import Corpus
from ganba.corpus.labelled.recording import identity
from ganba.errors import InputError
from ganba.pipeline.job import Job
from ganba.pipeline.params import SIMULATED_SOURCES
from ganba.runtime.manifest import Manifest
from ganba.simulate.protocols import read_speaker_ids

ABOUT_KEY = "training_speakers"


def training_speakers(job: Job) -> list[str]:
    """Of the corpus's train split, and of the background's."""
    hashes = set(_hashes_by_row(job)[job.corpus.splits == "train"].tolist())
    if background := job.background:
        hashes |= set(map(hashed, np.unique(background.speakers[background.splits == "train"]).tolist()))
    return sorted(hashes - {""})


def left_out_rows(job: Job, manifest: Manifest, splits: Sequence[str]) -> np.ndarray:
    """Which rows of this workspace's corpus are of the bundle's training speakers."""
    return leave_out(job.corpus, _hashes_by_row(job), manifest, splits, "this workspace's {} split")


def leave_out(corpus: Corpus, hashes: np.ndarray, manifest: Manifest, splits: Sequence[str], place: str) -> np.ndarray:
    """`hashes` has each row's speaker, and `place` names a split to the user."""
    is_left_out = np.isin(hashes, manifest.about.get(ABOUT_KEY, []))
    for split in splits:
        if is_left_out[tested if len(tested := corpus.trials(split).rows) else corpus.rows(split)].all():
            raise InputError(
                f"The bundle was trained on every speaker of {place.format(split)}, so it cannot be judged on them. "
                "Use other speakers, or the workspace that made it."
            )
        if count := len(set(corpus.speakers[is_left_out & (corpus.splits == split)])):
            print(
                f"Leaving out {count} {split} speaker(s), who have the names of its training speakers.", file=sys.stderr
            )
    return is_left_out


def _hashes_by_row(job: Job) -> np.ndarray:
    """The simulator's ids mean other people in every corpus, so those go by their folders' names."""
    is_simulated = job.params.corpus.source in SIMULATED_SOURCES
    ids = read_speaker_ids(job.workspace.data("simulated")) if is_simulated else {}
    names = {id_: name for name, id_ in ids.items()}
    speakers, positions = np.unique(job.corpus.speakers, return_inverse=True)
    return np.array([hashed(names.get(speaker, speaker)) for speaker in speakers.tolist()])[positions]


def hashed(name: str) -> str:
    return name and hashlib.sha256(identity(name).encode(errors="surrogateescape")).hexdigest()[:16]
