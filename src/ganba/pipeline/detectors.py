"""Every PAD that a workspace has trained, ready to score audio that it has no stored features for."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ganba.classical.classifiers import CLASSIFIERS
from ganba.corpus.store import PackedStore
from ganba.evaluation.results import Labels
from ganba.evaluation.scoring import over_clips
from ganba.evaluation.tandem import Tandem
from ganba.models.pad.detector import Pad
from ganba.pipeline.job import Job
from ganba.pipeline.model_files import PAD_SCORES, PAD_WEIGHTS
from ganba.pipeline.stages.extract_classical import extract
from ganba.pipeline.systems import load_systems, load_tandem
from ganba.progress import track

CHUNK_CLIPS = 512


def score_with_every_pad(job: Job, audio: PackedStore) -> Iterator[tuple[Labels, Tandem, np.ndarray]]:
    """Each PAD's scores for the clips, with its tandem on the workspace's own corpus."""
    params, rows = job.params, np.arange(len(audio))

    def undefended(name: str, scores: np.ndarray) -> tuple[Labels, Tandem, np.ndarray]:
        own_scores = np.load(job.models("pads", name, PAD_SCORES))
        return Labels(name, params.back_ends[0]), load_tandem(job, own_scores, params.back_ends[0]), scores

    for name in params.pads:
        pad = Pad.load(job.models("pads", name, PAD_WEIGHTS)).to(job.device)
        yield undefended(name, over_clips(pad.score, audio, rows, job.device, name))
    for defence in params.all_defences:
        for system in load_systems(job, defence):
            yield system.labels, system.tandem, over_clips(system.pad.score, audio, rows, job.device, defence)
    for kind in params.classical.features:
        models = {
            f"{kind}-{name}": CLASSIFIERS[name].load(job.models("pads", f"{kind}-{name}", PAD_WEIGHTS))
            for name in params.classical.classifiers
        }
        features, parts = extract(kind, track(audio, kind, len(audio)), job.device), []
        while chunk := list(islice(features, CHUNK_CLIPS)):
            parts.append([model.score(chunk) for model in models.values()])
        for name, *scores in zip(models, *parts, strict=True):
            yield undefended(name, np.concatenate(scores))
