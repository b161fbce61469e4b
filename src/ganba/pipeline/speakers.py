"""The speech that a speaker model is trained on, and what is stored with one."""

from pathlib import Path

import numpy as np

from ganba.corpus.corpus import Corpus
from ganba.corpus.rows import held_out_rows, per_row
from ganba.corpus.store import PackedStore
from ganba.features.batches import over_clips
from ganba.models.asv.embedder import XVector
from ganba.models.asv.verifier import Verifier
from ganba.pipeline.job import Job
from ganba.pipeline.layout import ASV_WEIGHTS, EMBEDDINGS
from ganba.tracking.runs import ASV_WEIGHTS_TAG
from ganba.training.asv import SpeakerData


def speaker_data(job: Job, as_audio: bool = False) -> SpeakerData:
    corpora = filter(None, [job.corpus, job.background])
    return SpeakerData.of([(corpus, corpus.audio if as_audio else _cepstra(job, corpus)) for corpus in corpora])


def held_out_embeddings(job: Job, verifier: Verifier, corpus: Corpus) -> np.ndarray:
    rows = held_out_rows(corpus, with_enrolment=True)
    store = _cepstra(job, corpus) if isinstance(verifier.embedder, XVector) else corpus.audio
    return per_row(over_clips(verifier.embed, store, rows, job.device, "embedding"), rows, corpus)


def store_verifier(job: Job, verifier: Verifier, folder: Path) -> None:
    verifier.save(folder / ASV_WEIGHTS)
    job.tag_weights(ASV_WEIGHTS_TAG, verifier)
    np.save(folder / EMBEDDINGS, held_out_embeddings(job, verifier, job.corpus))


def _cepstra(job: Job, corpus: Corpus) -> PackedStore:
    return PackedStore(job.workspace.data("features", "asv-mfcc", corpus.folder.name))
