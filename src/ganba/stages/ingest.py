"""Decode the corpus or the background once, into a manifest and a packed store."""

import shutil
from pathlib import Path

from ganba.corpus.asvspoof import organisers_asv_scores
from ganba.corpus.background import read_background
from ganba.corpus.ingest import ingest
from ganba.corpus.listing import TRIAL_KEYS, Listing
from ganba.corpus.readers import READERS
from ganba.errors import InputError
from ganba.metrics.reading import read_asv_scores
from ganba.pipeline.inputs import main_listing
from ganba.pipeline.labelled import ingest_with_labelled
from ganba.pipeline.layout import ORGANISERS_SCORES, Workspace
from ganba.pipeline.params import GATHERED_BACKGROUND, LABELLED_ALONE
from ganba.simulate.neural.source import with_spoofs
from ganba.simulate.protocols import read_speaker_ids


def run(workspace: Workspace, part: str) -> None:
    params = workspace.params
    with workspace.writing(workspace.data(part)) as folder:
        if part == "corpus":
            _ingest_corpus(workspace, folder)
        elif params.corpus.background != GATHERED_BACKGROUND or params.gather.background_speakers:
            ingest(read_background(workspace.root / params.corpus.background), folder)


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
