"""Fit one classical countermeasure on stored cepstra, and score every split with it."""

from dataclasses import asdict

import numpy as np

from ganba.classical.classifiers import CLASSIFIERS
from ganba.classical.clips import Clips, LazyClips, select
from ganba.classical.fusion import fuse_features
from ganba.classical.gmm import GmmClassifier
from ganba.classical.interface import Classifier
from ganba.corpus.store import PackedStore
from ganba.evaluation.results import NONE
from ganba.evaluation.scoring import per_row
from ganba.export.gmm import export_gmm
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_files import PAD_SCORES, PAD_WEIGHTS


def run(workspace: Workspace, seed: str, feature: str, classifier: str) -> None:
    with (
        start_job(workspace, "train_classical", seed, feature, classifier) as job,
        workspace.writing(job.models("pads", f"{feature}-{classifier}")) as folder,
    ):
        model, scores = fit_and_score(job, [feature], classifier)
        model.save(folder / PAD_WEIGHTS)
        np.save(folder / PAD_SCORES, scores)
        if isinstance(model, GmmClassifier):
            export_gmm(model, folder / "gmm.onnx")


def stored_features(job: Job, *kinds: str) -> Clips:
    """A clip per corpus row. Several kinds are fused."""
    stores = [PackedStore(job.workspace.data("features", "classical", kind)) for kind in kinds]
    sequences = [LazyClips(store.__getitem__, range(len(store))) for store in stores]
    return fuse_features(*sequences) if len(kinds) > 1 else sequences[0]


def fit_and_score(job: Job, kinds: list[str], classifier: str) -> tuple[Classifier, np.ndarray]:
    corpus, settings, name = job.corpus, job.params.classical.settings, f"{'+'.join(kinds)}-{classifier}"
    features, train, scored = stored_features(job, *kinds), corpus.rows("train"), np.flatnonzero(~corpus.is_enrolment)
    with job.tracker.run(f"train_{name}", {"pad": name, "defence": NONE}, asdict(settings)) as tracked:
        model = CLASSIFIERS[classifier].fit(
            select(features, train), corpus.is_bonafide[train], settings, job.device, job.seed, tracked.log
        )
        return model, per_row(model.score(select(features, scored)), scored, corpus)
