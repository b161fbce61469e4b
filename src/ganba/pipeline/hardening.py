"""What a defence starts from."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from ganba.audio.codecs import through_any_codec
from ganba.corpus.store import PackedStore, write_store
from ganba.defences import DEFENCES
from ganba.models.pad.detector import Detector
from ganba.pipeline.job import Job
from ganba.pipeline.own_models import new_detector
from ganba.pipeline.subjects import folders_of, load_pad, search_winners
from ganba.progress import track
from ganba.settings import RobustSettings


def defence_inputs(job: Job, name: str) -> tuple[list[object], list[Path]]:
    """The settings that it trains with, and the trained models that it reads."""
    params, defence, reads = job.params, DEFENCES[name], folders_of(job)
    if defence.is_adaptive:
        starts_trained = params.robust.network in params.trained_elsewhere
        return [params.robust, params.pad.lcnn_widths], reads[:1] if starts_trained else []
    used: list[object] = [params.back_ends[0], params.defence, params.pad.batch_size, params.ganba]
    used += [params.asv, search_winners(job)] if defence.needs_search else []
    used += [params.search] if defence.gradient_attack else []
    return used, reads + ([job.models("students", params.black_box.source)] if defence.needs_student else [])


def starting_pad(job: Job, settings: RobustSettings) -> Detector:
    """One of ours starts afresh, and a pretrained one or the user's own as it was trained."""
    if settings.network in job.params.trained_elsewhere:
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
    return through_any_codec(clip, np.random.default_rng(row)) if len(clip) else clip
