"""Decode the corpus or the background once, into a manifest and a packed store, and store its cepstra."""

import shutil
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from ganba.corpus.asvspoof import organisers_asv_scores
from ganba.corpus.background import read_background
from ganba.corpus.corpus import Corpus
from ganba.corpus.ingest import ingest
from ganba.corpus.listing import TRIAL_KEYS, Listing
from ganba.corpus.manifest import HEADER_FILE
from ganba.corpus.readers import READERS
from ganba.corpus.store import PackedStore, write_store
from ganba.device import pick_device, reuse_freed_memory
from ganba.errors import InputError
from ganba.features.asv_mfcc import AsvMfcc
from ganba.features.augment import augmented_copy
from ganba.features.batches import to_waveform
from ganba.metrics.reading import read_asv_scores
from ganba.pipeline.inputs import main_listing
from ganba.pipeline.labelled import ingest_with_labelled
from ganba.pipeline.layout import ORGANISERS_SCORES, Workspace
from ganba.pipeline.params import GATHERED_BACKGROUND, LABELLED_ALONE
from ganba.progress import track
from ganba.simulate.neural.source import with_spoofs
from ganba.simulate.protocols import read_speaker_ids

CHUNK_CLIPS = 256


def run(workspace: Workspace, part: str) -> None:
    params = workspace.params
    with workspace.writing(workspace.data(part)) as folder:
        if part == "corpus":
            _ingest_corpus(workspace, folder)
        elif params.corpus.background != GATHERED_BACKGROUND or params.gather.background_speakers:
            ingest(read_background(workspace.root / params.corpus.background), folder)
    reuse_freed_memory()
    with workspace.writing(workspace.data("features", "asv-mfcc", part)) as folder:
        if workspace.data(part, HEADER_FILE).exists():
            audio, copies = (
                Corpus(workspace.data(part)).audio,
                0 if part == "corpus" else params.features.augmented_copies,
            )
            write_store(folder, chain(*(_cepstra(audio, copy) for copy in range(1 + copies))))


def _ingest_corpus(workspace: Workspace, folder: Path) -> None:
    corpus, scenario = workspace.params.corpus, workspace.params.scenario
    if corpus.source == LABELLED_ALONE:
        ingest_with_labelled(workspace, Listing(()), {}, folder)
        return
    listing = main_listing(workspace)
    _require_trials(listing)
    listing = with_spoofs(listing, [workspace.data("neural", name) for name in workspace.params.neural_spoofs])
    if not workspace.params.labelled.paths:
        ingest(listing, folder)
    elif corpus.source in READERS:
        names = {one.speaker: one.speaker for one in listing.utterances if one.speaker}
        ingest_with_labelled(workspace, listing, names, folder)
    else:
        ingest_with_labelled(workspace, listing, read_speaker_ids(workspace.data("simulated")), folder)
    if corpus.source == "asvspoof2019" and (
        scores := organisers_asv_scores(workspace.root / corpus.path, scenario, "eval")
    ):
        read_asv_scores(scores)
        shutil.copyfile(scores, folder / ORGANISERS_SCORES)


def _require_trials(listing: Listing) -> None:
    present = {(trial.split, trial.key) for trial in listing.trials}
    for split in ("dev", "eval"):
        if absent := [key for key in TRIAL_KEYS if (split, key) not in present]:
            raise InputError(
                f"The {split} split has no {' or '.join(absent)} trials, so a tandem cannot be scored on it."
            )


def _cepstra(audio: PackedStore, copy: int) -> Iterator[np.ndarray]:
    """In row order. Copy 0 is the audio as it is, and the others are augmented."""
    mfcc, rng = AsvMfcc().to(pick_device()), np.random.default_rng(copy)
    for start in track(range(0, len(audio), CHUNK_CLIPS), "cepstra"):
        chunk = [audio[row] for row in range(start, min(start + CHUNK_CLIPS, len(audio)))]
        if copy:
            chunk = [augmented_copy(to_waveform(torch.tensor(clip)), copy, rng).numpy() for clip in chunk]
        yield from mfcc.of_clips(chunk)
