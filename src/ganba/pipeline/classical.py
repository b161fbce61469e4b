"""The classical countermeasures of a workspace: their features, and fitting them."""

from dataclasses import asdict

import numpy as np

from ganba.classical.classifiers import CLASSIFIERS
from ganba.classical.clips import ClipFeatures, LazyFeatures, select
from ganba.classical.fusion import fuse_features
from ganba.classical.interface import Classifier
from ganba.corpus.rows import per_row
from ganba.corpus.store import PackedStore
from ganba.evaluation.results import NONE
from ganba.pipeline.job import Job


def stored_features(job: Job, *kinds: str) -> ClipFeatures:
    """A clip per corpus row. Several kinds are fused."""
    stores = [PackedStore(job.workspace.data("features", "classical", kind)) for kind in kinds]
    sequences = [LazyFeatures(store.__getitem__, range(len(store))) for store in stores]
    return fuse_features(*sequences) if len(kinds) > 1 else sequences[0]


def fit_and_score(job: Job, kinds: list[str], classifier: str) -> tuple[Classifier, np.ndarray]:
    corpus, settings, name = job.corpus, job.params.classical.settings, f"{'+'.join(kinds)}-{classifier}"
    features, train, scored = stored_features(job, *kinds), corpus.rows("train"), np.flatnonzero(~corpus.is_enrolment)
    with job.tracker.run(f"train_{name}", {"pad": name, "defence": NONE}, asdict(settings)) as tracked:
        model = CLASSIFIERS[classifier].fit(
            select(features, train), corpus.is_bonafide[train], settings, job.device, job.seed, tracked.log
        )
        return model, per_row(model.score(select(features, scored)), scored, corpus)
