"""Fit one classical countermeasure on stored cepstra, and score every split with it."""

import numpy as np

from ganba.classical.gmm import GmmClassifier
from ganba.export.gmm import export_gmm
from ganba.pipeline.classical import fit_and_score
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import PAD_SCORES, PAD_WEIGHTS, Workspace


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
