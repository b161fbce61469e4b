"""Decode the corpus or the background once, into a manifest and a packed store."""

import shutil

from ganba.corpus.asvspoof import organisers_asv_scores, read_asvspoof
from ganba.corpus.background import read_background
from ganba.corpus.ingest import ingest
from ganba.corpus.listing import TRIAL_KEYS, Listing
from ganba.errors import InputError
from ganba.metrics.reading import read_asv_scores
from ganba.workspace.layout import ORGANISERS_SCORES, Workspace
from ganba.workspace.params import GATHERED_BACKGROUND


def run(workspace: Workspace, part: str) -> None:
    params = workspace.params
    with workspace.writing(workspace.data(part)) as folder:
        if part == "corpus":
            is_official = params.corpus.source == "asvspoof2019"
            source = workspace.root / params.corpus.path if is_official else workspace.data("simulated")
            listing = read_asvspoof(source, params.scenario)
            _require_trials(listing)
            ingest(listing, folder)
            if scores := organisers_asv_scores(source, params.scenario, "eval"):
                read_asv_scores(scores)
                shutil.copyfile(scores, folder / ORGANISERS_SCORES)
        elif params.corpus.background != GATHERED_BACKGROUND or params.gather.background_speakers:
            ingest(read_background(workspace.root / params.corpus.background), folder)


def _require_trials(listing: Listing) -> None:
    present = {(trial.split, trial.key) for trial in listing.trials}
    for split in ("dev", "eval"):
        if absent := [key for key in TRIAL_KEYS if (split, key) not in present]:
            raise InputError(
                f"The {split} split has no {' or '.join(absent)} trials, so a tandem cannot be scored on it."
            )
