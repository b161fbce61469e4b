"""What an adaptive defence starts from."""

import numpy as np
from joblib import Parallel, delayed

from ganba.audio.codecs import CODECS, through_codec
from ganba.corpus.store import PackedStore, write_store
from ganba.models.pad.detector import Detector
from ganba.pipeline.job import Job
from ganba.pipeline.own_models import new_detector
from ganba.pipeline.subjects import load_pad
from ganba.progress import track
from ganba.settings import RobustSettings

RATE_FACTORS = (0.6, 1.4)


def starting_pad(job: Job, settings: RobustSettings) -> Detector:
    """One of ours starts afresh, and the user's own as they trained it."""
    if settings.network in job.params.own.pads:
        return load_pad(job, job.models("pads", settings.network))
    return new_detector(job.params, settings.network, settings.window_frames, settings.floor_decibels)


def coded_clips(job: Job) -> PackedStore:
    """The train clips, each after a lossy codec. Rows of other splits stay empty, so that row numbers hold."""
    corpus, folder = job.corpus, job.scratch / "coded"
    if job.processes.is_first:
        clips = (
            clip if split == "train" else clip[:0] for clip, split in zip(corpus.audio, corpus.splits, strict=True)
        )
        workers = Parallel(n_jobs=-1, prefer="threads", batch_size=32, return_as="generator")
        write_store(folder, track(workers(map(delayed(_encode), clips, range(len(corpus)))), "codecs", len(corpus)))
    job.processes.wait()
    return PackedStore(folder)


def _encode(clip: np.ndarray, row: int) -> np.ndarray:
    rng = np.random.default_rng(row)
    return through_codec(clip, str(rng.choice(list(CODECS))), rng.uniform(*RATE_FACTORS)) if len(clip) else clip
