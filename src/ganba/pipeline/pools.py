"""What the hardened and the pretrained PADs train on besides the corpus as it is."""

from collections.abc import Iterator

import numpy as np
from joblib import Parallel, delayed

from ganba import SAMPLE_RATE
from ganba.audio.codecs import through_any_codec
from ganba.audio.pcm import to_float32, to_int16
from ganba.corpus.rows import sample_rows
from ganba.corpus.store import PackedStore, write_store
from ganba.pipeline.job import Job
from ganba.progress import track
from ganba.settings import RobustSettings
from ganba.simulate.analysis import Analysis
from ganba.simulate.methods import METHODS, Resynthesis
from ganba.simulate.render import finish
from ganba.training.crops import Pool

BACKGROUND_CLIPS, BACKGROUND_SAMPLES = 2_000, 3 * SAMPLE_RATE
LABELLED_BONAFIDE_SHARE = 0.2


def robust_pools(job: Job, settings: RobustSettings) -> tuple[list[Pool], list[Pool]]:
    """Of bona fide speech, and of spoofs."""
    corpus, crops = job.corpus, job.crops
    versions = [corpus.audio, _coded(job, "coded", corpus.audio, corpus.splits == "train")]
    background = background_pairs(job, BACKGROUND_CLIPS) if settings.background_share else None
    copies = [background, _coded(job, "background-coded", background, np.ones(len(background)))] if background else []

    def pools(rows: np.ndarray, other_share: float, first_copy: int) -> list[Pool]:
        own, others = rows[corpus.sources[rows] == ""], rows[corpus.sources[rows] != ""]
        found = [Pool(versions, own, 1 - other_share), Pool(versions, others, other_share)]
        found = [pool for pool in found if len(pool.rows) and pool.weight] or [Pool(versions, rows, 1)]
        if background:
            weight = settings.background_share / (1 - settings.background_share) * sum(pool.weight for pool in found)
            found.append(Pool(copies, np.arange(first_copy, len(background), 2), weight))
        return found

    return pools(crops.bonafide, LABELLED_BONAFIDE_SHARE, 0), pools(crops.spoofs, settings.other_spoof_share, 1)


def background_pairs(job: Job, count: int) -> PackedStore | None:
    """Clips of other people, rooms and microphones, each followed by a spoof of it.

    Without the spoofs, a PAD would learn that whatever is unlike the corpus is bona fide. Under replay, another room
    is the very cue, so there are none.
    """
    background, folder = job.background, job.scratch / "background"
    if background is None or job.params.scenario != "LA":
        return None
    methods = [one for one in METHODS.values() if isinstance(one, Resynthesis) and "train" in one.splits]

    def pairs() -> Iterator[np.ndarray]:
        for row in track(sample_rows(background.rows("train"), count), "spoofing the background"):
            clip, rng = to_float32(background.audio[row][:BACKGROUND_SAMPLES]), np.random.default_rng(row)
            spoof = methods[rng.integers(len(methods))].make(Analysis(clip), rng)
            yield from (to_int16(finish(waveform, rng)) for waveform in (clip, spoof))

    if job.processes.is_first:
        write_store(folder, pairs())
    job.processes.wait()
    return PackedStore(folder)


def _coded(job: Job, name: str, audio: PackedStore, is_used: np.ndarray) -> PackedStore:
    """The clips, each after a lossy codec. Unused rows stay empty, so that row numbers hold."""

    def encode(row: int) -> np.ndarray:
        return through_any_codec(audio[row], np.random.default_rng(row)) if is_used[row] else audio[row][:0]

    if job.processes.is_first:
        workers = Parallel(n_jobs=-1, prefer="threads", batch_size=32, return_as="generator")
        write_store(job.scratch / name, track(workers(map(delayed(encode), range(len(audio)))), "codecs", len(audio)))
    job.processes.wait()
    return PackedStore(job.scratch / name)
