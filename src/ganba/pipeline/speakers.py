"""The speech that a speaker model is trained on, and what is stored with one."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np
from torch import Tensor

from ganba.audio.bands import TELEPHONE
from ganba.corpus.corpus import Corpus
from ganba.corpus.rows import held_out_rows, per_row, sample_rows
from ganba.features.batches import HeldClips, over_clips
from ganba.features.clips import Audio
from ganba.models.asv.verifier import Verifier
from ganba.pipeline.job import Job
from ganba.pipeline.layout import ASV_WEIGHTS, CALL_EMBEDDINGS, EMBEDDINGS
from ganba.pipeline.telephone import call_rows, own_bands
from ganba.tracking.runs import ASV_WEIGHTS_TAG
from ganba.training.asv import SpeakerData, fit_telephone_map

TELEPHONE_PAIRS = 2_000


def speaker_data(job: Job) -> SpeakerData:
    """For a corpus of telephone audio alone, all of the background is narrowed to its band."""
    share = 1.0 if own_bands(job.corpus) == [TELEPHONE] else job.params.telephone_share
    return SpeakerData.of(list(filter(None, [job.corpus, job.background])), share)


def adapt_to_calls(job: Job, verifier: Verifier, data: SpeakerData) -> None:
    """Otherwise all callers sound somewhat alike, and unlike their own wide-band enrolment."""
    from ganba.audio.telephone import Calls

    chosen = sample_rows(np.arange(len(data.rows)), TELEPHONE_PAIRS)
    clips, rows = HeldClips([data.stores[data.sources[n]][data.rows[n]] for n in chosen]), np.arange(len(chosen))
    bands = (cast(HeldClips, Calls(clips, rows % 2 == 0)), clips)
    fit_telephone_map(verifier, *(over_clips(verifier.embed, each, rows, job.device, "both bands") for each in bands))


def held_out_embeddings(job: Job, verifier: Verifier, corpus: Corpus) -> np.ndarray:
    rows = held_out_rows(corpus, with_enrolment=True)
    return per_row(over_clips(verifier.embed, corpus.audio, rows, job.device, "embedding"), rows, corpus)


def over_calls(job: Job, function: Callable[[Audio], Tensor]) -> np.ndarray:
    assert job.calls is not None
    rows = call_rows(job.corpus)
    return per_row(over_clips(function, job.calls.audio, rows, job.device, "calls"), rows, job.corpus)


def store_verifier(job: Job, verifier: Verifier, folder: Path, is_for_calls: bool = False) -> None:
    verifier.save(folder / ASV_WEIGHTS)
    job.tag_weights(ASV_WEIGHTS_TAG, verifier)
    np.save(folder / EMBEDDINGS, held_out_embeddings(job, verifier, job.corpus))
    if is_for_calls and job.calls:
        np.save(folder / CALL_EMBEDDINGS, over_calls(job, verifier.embed))
