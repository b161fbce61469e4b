"""Train the system's speaker verifier, or fit the back ends to the user's own speaker model."""

import json
from dataclasses import asdict

import numpy as np

from ganba.corpus.corpus import Corpus
from ganba.evaluation.trials import compare, voiceprints
from ganba.metrics.curves import eer
from ganba.models.asv.verifier import BACK_ENDS, Verifier
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import EMBEDDINGS, Workspace
from ganba.pipeline.own_models import own_embedder
from ganba.pipeline.speakers import adapt_to_calls, held_out_embeddings, speaker_data, store_verifier
from ganba.pipeline.subjects import note_own_code
from ganba.training.asv import fit_back_ends, train_asv


def run(workspace: Workspace, seed: str) -> None:
    settings, is_own = workspace.params.asv, workspace.params.own.asv is not None
    with (
        start_job(workspace, "train_asv", seed) as job,
        job.training("train_asv", {}, asdict(settings)) as (trainer, tracked),
    ):
        if is_own:
            verifier = trainer.new(lambda: Verifier(own_embedder(job.params)))
        else:
            verifier = train_asv(speaker_data(job), settings, trainer)
        if not tracked:
            return
        with workspace.writing(job.models("asv")) as folder:
            if is_own:
                fit_back_ends(verifier, speaker_data(job), settings, trainer, with_lda=False)
                note_own_code(job, folder, "asv")
            elif job.calls:
                adapt_to_calls(job, verifier.eval(), speaker_data(job))
            store_verifier(job, verifier, folder, is_for_calls=True)
            figures = _eers(verifier, job.corpus, "dev", np.load(folder / EMBEDDINGS), "dev_eer")
            # VoxCeleb1's test list, where the background has one.
            if (background := job.background) and len(background.trials("eval")):
                embeddings = held_out_embeddings(job, verifier, background)
                figures |= _eers(verifier, background, "eval", embeddings, "voxceleb_eer")
            (folder / "figures.json").write_text(json.dumps(figures), encoding="utf-8")
        tracked.log(0, figures)


def _eers(verifier: Verifier, corpus: Corpus, split: str, embeddings: np.ndarray, prefix: str) -> dict[str, float]:
    trials, figures = corpus.trials(split), {}
    for back_end in BACK_ENDS:
        scores = compare(verifier, back_end, voiceprints(trials, embeddings), trials.models, embeddings, trials.rows)
        figures[f"{prefix}_{back_end}"] = eer(scores[trials.keys == "target"], scores[trials.keys == "nontarget"])
    return figures
