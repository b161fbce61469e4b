"""Decode the corpus or the background once, into a manifest and a packed store."""

import shutil
from pathlib import Path

from ganba.corpus.asvspoof import organisers_asv_scores, read_asvspoof
from ganba.corpus.background import read_background
from ganba.corpus.ingest import ingest
from ganba.corpus.listing import TRIAL_KEYS, Listing
from ganba.corpus.readers import READERS
from ganba.errors import InputError
from ganba.metrics.reading import read_asv_scores
from ganba.pipeline.layout import ORGANISERS_SCORES, Workspace
from ganba.pipeline.params import GATHERED_BACKGROUND


def run(workspace: Workspace, part: str) -> None:
    params = workspace.params
    with workspace.writing(workspace.data(part)) as folder:
        if part == "corpus":
            _ingest_corpus(workspace, folder)
        elif params.corpus.background != GATHERED_BACKGROUND or params.gather.background_speakers:
            ingest(read_background(workspace.root / params.corpus.background), folder)


def _ingest_corpus(workspace: Workspace, folder: Path) -> None:
    corpus, scenario = workspace.params.corpus, workspace.params.scenario
    source = workspace.root / corpus.path if corpus.source in READERS else workspace.data("simulated")
    listing = READERS.get(corpus.source, read_asvspoof)(source, scenario)
    _require_trials(listing)
    ingest(listing, folder)
    if corpus.source == "asvspoof2019" and (scores := organisers_asv_scores(source, scenario, "eval")):
        read_asv_scores(scores)
        shutil.copyfile(scores, folder / ORGANISERS_SCORES)


def _require_trials(listing: Listing) -> None:
    present = {(trial.split, trial.key) for trial in listing.trials}
    for split in ("dev", "eval"):
        if absent := [key for key in TRIAL_KEYS if (split, key) not in present]:
            raise InputError(
                f"The {split} split has no {' or '.join(absent)} trials, so a tandem cannot be scored on it."
            )
