"""Every PAD that a workspace has trained, on audio that it has no stored features for."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ganba.classical.classifiers import CLASSIFIERS
from ganba.corpus.store import PackedStore
from ganba.evaluation.results import Labels
from ganba.evaluation.scoreboard import Scoreboard
from ganba.features.batches import over_clips
from ganba.features.kinds import extract_each
from ganba.pipeline.job import Job
from ganba.pipeline.layout import PAD_SCORES, PAD_WEIGHTS
from ganba.pipeline.subjects import load_board, load_pad, load_subjects

CHUNK_CLIPS = 512


def score_with_every_pad(job: Job, audio: PackedStore) -> Iterator[tuple[Labels, Scoreboard, np.ndarray]]:
    """Each PAD's scores for the clips, with its scoreboard on the workspace's own corpus."""
    params, rows = job.params, np.arange(len(audio))

    def undefended(name: str, scores: np.ndarray) -> tuple[Labels, Scoreboard, np.ndarray]:
        return Labels(name, params.back_ends[0]), load_board(job, np.load(job.models("pads", name, PAD_SCORES))), scores

    for name in params.pads:
        yield undefended(name, over_clips(load_pad(job, job.models("pads", name)).score, audio, rows, job.device, name))
    for defence in params.all_defences:
        for subject in load_subjects(job, defence):
            yield subject.labels, subject.board, over_clips(subject.pad.score, audio, rows, job.device, defence)
    for kind in params.classical.features:
        models = {
            f"{kind}-{name}": CLASSIFIERS[name].load(job.models("pads", f"{kind}-{name}", PAD_WEIGHTS))
            for name in params.classical.classifiers
        }
        features, parts = extract_each(kind, audio), []
        while chunk := list(islice(features, CHUNK_CLIPS)):
            parts.append([model.score(chunk) for model in models.values()])
        for name, *scores in zip(models, *parts, strict=True):
            yield undefended(name, np.concatenate(scores))
