"""Train the system's speaker verifier, or the one that a black-box attacker trains apart."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ganba.corpus.corpus import Corpus
from ganba.corpus.store import PackedStore
from ganba.evaluation.scoring import held_out_rows, over_clips, per_row
from ganba.evaluation.trials import compare, voiceprints
from ganba.metrics.curves import eer
from ganba.models.asv.verifier import BACK_ENDS, Verifier
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_files import ASV_WEIGHTS, EMBEDDINGS
from ganba.training.asv import SpeakerData, train_asv


def run(workspace: Workspace, seed: str, name: str) -> None:
    with start_job(workspace, "train_asv", seed, name) as job:
        if name == "attacker-asv" and not job.params.black_box.students:
            if job.processes.is_first:
                with workspace.writing(job.models(name)):
                    pass
            return
        settings = job.params.asv if name == "asv" else replace(job.params.asv, steps=job.params.student.asv_steps)
        with job.training(f"train_{name}", {}, asdict(settings)) as (trainer, tracked):
            verifier = train_asv(speaker_data(job), settings, trainer)
            if tracked:
                with workspace.writing(job.models(name)) as folder:
                    store_verifier(job, verifier, folder)
                    figures = _eers(verifier, job.corpus, "dev", np.load(folder / EMBEDDINGS), "dev_eer")
                    figures |= _background_eers(job, verifier)
                    (folder / "figures.json").write_text(json.dumps(figures), encoding="utf-8")
                tracked.log(0, figures)


def speaker_data(job: Job) -> SpeakerData:
    parts = {"corpus": job.corpus, "background": job.background}
    return SpeakerData.of([(corpus, _cepstra(job, part)) for part, corpus in parts.items() if corpus])


def _cepstra(job: Job, part: str) -> PackedStore:
    return PackedStore(job.workspace.data("features", "asv-mfcc", part))


def _background_eers(job: Job, verifier: Verifier) -> dict[str, float]:
    """On VoxCeleb1's test list, where the background has one."""
    if not job.background or not len(job.background.trials("eval")):
        return {}
    embeddings = _held_out_embeddings(job, verifier, job.background, "background")
    return _eers(verifier, job.background, "eval", embeddings, "voxceleb_eer")


def _eers(verifier: Verifier, corpus: Corpus, split: str, embeddings: np.ndarray, prefix: str) -> dict[str, float]:
    trials, figures = corpus.trials(split), {}
    for back_end in BACK_ENDS:
        scores = compare(verifier, back_end, voiceprints(trials, embeddings), trials.models, embeddings, trials.rows)
        figures[f"{prefix}_{back_end}"] = eer(scores[trials.keys == "target"], scores[trials.keys == "nontarget"])
    return figures


def store_verifier(job: Job, verifier: Verifier, folder: Path) -> None:
    verifier.save(folder / ASV_WEIGHTS)
    np.save(folder / EMBEDDINGS, _held_out_embeddings(job, verifier, job.corpus, "corpus"))


def _held_out_embeddings(job: Job, verifier: Verifier, corpus: Corpus, part: str) -> np.ndarray:
    rows = held_out_rows(corpus, with_enrolment=True)
    embeddings = over_clips(
        lambda clips: verifier.project(verifier.tdnn(clips)), _cepstra(job, part), rows, job.device, "x-vectors"
    )
    return per_row(embeddings, rows, corpus)
