"""Who a bundle was trained on, as hashes, so that it is never judged on them."""

import hashlib
from collections.abc import Collection

import numpy as np

from ganba.corpus.labelled.recording import identity
from ganba.pipeline.job import Job
from ganba.pipeline.params import SIMULATED_SOURCES
from ganba.simulate.protocols import read_speaker_ids

ABOUT_KEY = "training_speakers"


def training_speakers(job: Job) -> list[str]:
    """Of the corpus's train split, and of the background's."""
    hashes = set(_hashes_by_row(job)[job.corpus.splits == "train"].tolist())
    if background := job.background:
        hashes |= set(map(_hashed, np.unique(background.speakers[background.splits == "train"]).tolist()))
    return sorted(hashes - {""})


def is_trained_on(job: Job, hashes: Collection[str]) -> np.ndarray:
    """For each row of this workspace's corpus."""
    return np.isin(_hashes_by_row(job), list(hashes))


def _hashes_by_row(job: Job) -> np.ndarray:
    """The simulator's ids mean other people in every corpus, so those go by their folders' names."""
    is_simulated = job.params.corpus.source in SIMULATED_SOURCES
    ids = read_speaker_ids(job.workspace.data("simulated")) if is_simulated else {}
    names = {id_: name for name, id_ in ids.items()}
    speakers, positions = np.unique(job.corpus.speakers, return_inverse=True)
    return np.array([_hashed(names.get(speaker, speaker)) for speaker in speakers.tolist()])[positions]


def _hashed(name: str) -> str:
    return name and hashlib.sha256(identity(name).encode(errors="surrogateescape")).hexdigest()[:16]
