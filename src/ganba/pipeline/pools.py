"""What the hardened and the pretrained PADs train on besides the corpus as it is."""

from collections.abc import Iterator

import numpy as np
import torch
from joblib import Parallel, delayed

from ganba import SAMPLE_RATE
from ganba.audio.bands import TELEPHONE, narrowed
from ganba.audio.codecs import through_any_codec
from ganba.audio.pcm import to_float32, to_int16
from ganba.audio.telephone import over_any_line
from ganba.corpus.rows import sample_rows
from ganba.corpus.store import PackedStore, write_store
from ganba.pipeline.job import Job
from ganba.pipeline.telephone import own_bands
from ganba.progress import track
from ganba.settings import RobustSettings
from ganba.simulate.analysis import Analysis
from ganba.simulate.methods import METHODS, Resynthesis
from ganba.simulate.render import finish
from ganba.training.crops import Pool

BACKGROUND_CLIPS, BACKGROUND_SAMPLES, CODED_SAMPLES = 2_500, 3 * SAMPLE_RATE, 7 * SAMPLE_RATE
LABELLED_BONAFIDE_SHARE = 0.2


def robust_pools(job: Job, settings: RobustSettings) -> tuple[list[Pool], list[Pool]]:
    """Of bona fide speech, and of spoofs."""
    corpus, crops, background = job.corpus, job.crops, None
    if settings.background_share:
        background = background_pairs(job, BACKGROUND_CLIPS)
    coded = _coded(job, "coded", corpus.audio, corpus.splits == "train")
    copies = background and [background, _coded(job, "background-coded", background, np.ones(len(background)))]

    def pools(rows: np.ndarray, other_share: float, first_copy: int) -> list[Pool]:
        own, others, versions = (
            rows[corpus.sources[rows] == ""],
            rows[corpus.sources[rows] != ""],
            [corpus.audio, coded],
        )
        found = [Pool(versions, own, 1 - other_share), Pool(versions, others, other_share)]
        found = [pool for pool in found if len(pool.rows) and pool.weight] or [Pool(versions, rows, 1)]
        if background and copies:
            weight = settings.background_share / (1 - settings.background_share) * sum(pool.weight for pool in found)
            found.append(Pool(copies, np.arange(first_copy, len(background), 2), weight))
        return found

    return pools(crops.bonafide, LABELLED_BONAFIDE_SHARE, 0), pools(crops.spoofs, settings.other_spoof_share, 1)


def transmitted(job: Job, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Over a telephone line or through a lossy codec. It is for half of the training audio."""
    is_call = rng.random() < 2 * job.params.telephone_share
    return over_any_line(samples, rng) if is_call else through_any_codec(samples, rng)


def background_pairs(job: Job, count: int) -> PackedStore | None:
    """Clips of other people, rooms and microphones, each followed by a spoof of it.

    Without the spoofs, a PAD would learn that whatever is unlike the corpus is bona fide. Under replay, another room
    is the very cue, so there are none.
    """
    background, allowed = job.background, job.params.simulation.methods or METHODS
    known = (METHODS[name] for name in allowed if "train" in METHODS[name].splits)
    methods = [method for method in known if isinstance(method, Resynthesis)]
    if background is None or not methods or job.params.scenario != "LA":
        return None
    is_narrow = own_bands(job.corpus) == [TELEPHONE]

    def pairs() -> Iterator[np.ndarray]:
        for row in track(sample_rows(background.rows("train"), count), "spoofing the background"):
            clip, rng = to_float32(background.audio[row][:BACKGROUND_SAMPLES]), np.random.default_rng(row)
            clip = narrowed(clip) if is_narrow else clip
            spoof = methods[rng.integers(len(methods))].make(Analysis(clip), rng)
            yield from (to_int16(finish(waveform, clip, rng)) for waveform in (clip, spoof))

    return _shared_store(job, "background", pairs())


def _coded(job: Job, name: str, audio: PackedStore, is_used: np.ndarray) -> PackedStore:
    """The clips, each `transmitted`. Unused rows stay empty, so that row numbers hold."""

    def encode(row: int) -> np.ndarray:
        return (
            transmitted(job, audio[row][:CODED_SAMPLES], np.random.default_rng(row)) if is_used[row] else audio[row][:0]
        )

    def clips() -> Iterator[np.ndarray]:
        workers = Parallel(torch.get_num_threads(), prefer="threads", return_as="generator")
        yield from track(workers(map(delayed(encode), range(len(audio)))), "codecs", len(audio))

    return _shared_store(job, name, clips())


def _shared_store(job: Job, name: str, clips: Iterator[np.ndarray]) -> PackedStore:
    if job.processes.is_first:
        write_store(job.scratch / name, clips)
    job.processes.wait()
    return PackedStore(job.scratch / name)
