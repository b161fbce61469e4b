"""What the classical paper left undone: fusion, gender and silence."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from ganba.audio.pcm import to_float32, to_int16
from ganba.classical.classifiers import CLASSIFIERS
from ganba.classical.clips import select
from ganba.classical.fusion import ScoreFusion
from ganba.classical.gender import gender_specific_scores
from ganba.classical.silence_baseline import SilenceBaseline
from ganba.corpus.rows import held_out_rows, per_row
from ganba.corpus.store import PackedStore, write_store
from ganba.evaluation.results import Labels
from ganba.features.silence import silence_features, trim_silence
from ganba.metrics.curves import eer
from ganba.pipeline.classical import fit_and_score, stored_features
from ganba.pipeline.every_pad import score_with_every_pad
from ganba.pipeline.job import Job
from ganba.pipeline.layout import PAD_SCORES, PAD_WEIGHTS
from ganba.pipeline.recording import Recorder
from ganba.pipeline.subjects import load_board
from ganba.progress import track


def _record(recorder: Recorder, name: str, scores: np.ndarray, params: dict[str, object] | None = None) -> None:
    back_end = recorder.job.params.back_ends[0]
    recorder.add(Labels(name, back_end), load_board(recorder.job, scores, back_end), params=params)


def _stored_scores(job: Job, name: str) -> np.ndarray:
    return np.load(job.models("pads", name, PAD_SCORES))


def _best_on_dev(job: Job, names: list[str]) -> str:
    dev = job.corpus.rows("dev")
    genuine, spoofs = dev[job.corpus.is_bonafide[dev]], dev[~job.corpus.is_bonafide[dev]]
    return min(names, key=lambda name: eer(_stored_scores(job, name)[genuine], _stored_scores(job, name)[spoofs]))


def _fusion(job: Job, folder: Path) -> None:
    recorder = Recorder(job, folder)
    corpus, classical = job.corpus, job.params.classical
    if len(classical.features) > 1 and classical.pads:
        classifier = _best_on_dev(job, classical.pads).split("-")[1]
        _, scores = fit_and_score(job, list(classical.features), classifier)
        _record(recorder, f"{'+'.join(classical.features)}-{classifier}", scores)
    dev, rows = corpus.rows("dev"), held_out_rows(corpus)
    for name, members in (("fusion-classical", classical.pads), ("fusion-all", [*classical.pads, *job.params.pads])):
        if len(members) > 1:
            scores = np.stack([_stored_scores(job, member) for member in members], axis=1)
            fusion = ScoreFusion.fit(scores[dev], corpus.is_bonafide[dev])
            weights: dict[str, object] = {f"weight_{m}": w for m, w in zip(members, fusion.weights, strict=True)}
            _record(recorder, name, per_row(fusion.apply(scores[rows]), rows, corpus), weights)


def _gender(job: Job, folder: Path) -> None:
    """For each feature, its best classifier on dev, fitted once per gender."""
    recorder = Recorder(job, folder)
    corpus, classical = job.corpus, job.params.classical
    train, rows = corpus.rows("train"), held_out_rows(corpus)
    if not {"f", "m"} <= set(corpus.genders[train]):
        message = "No gender-specific models: the train split lacks speakers known to be of each gender."
        print(message, "Give the corpus a speakers.csv.", file=sys.stderr)
        return
    for kind in classical.features if classical.classifiers else []:
        name = _best_on_dev(job, [f"{kind}-{classifier}" for classifier in classical.classifiers])
        classifier, features = CLASSIFIERS[name.split("-")[1]], stored_features(job, kind)
        scores = gender_specific_scores(
            classifier,
            select(features, train),
            corpus.is_bonafide[train],
            corpus.genders[train].tolist(),
            select(features, rows),
            corpus.genders[rows].tolist(),
            classical.settings,
            job.device,
            job.seed,
            pooled=classifier.load(job.models("pads", name, PAD_WEIGHTS)),
        )
        _record(recorder, f"{name}-by-gender", per_row(scores, rows, corpus))


def _silence(job: Job, folder: Path) -> None:
    recorder = Recorder(job, folder)
    corpus, train, rows = job.corpus, job.corpus.rows("train"), job.corpus.rows("eval")
    cues = np.stack([silence_features(to_float32(clip)) for clip in track(corpus.audio, "silence", len(corpus))])
    _record(recorder, "silence-only", SilenceBaseline.fit(cues[train], corpus.is_bonafide[train], job.seed).score(cues))

    write_store(job.scratch / "trimmed", (to_int16(trim_silence(to_float32(corpus.audio[row]))) for row in rows))
    for labels, board, scores in score_with_every_pad(job, PackedStore(job.scratch / "trimmed")):
        # The ASV keeps its scores: its voice activity detector already sets silence aside.
        recorder.add(replace(labels, attack="trim-silence"), board, replace(board.unchanged(rows), pad_scores=scores))


# Each with the folders of a seed's models that it reads.
STUDIES = {
    "fusion": (_fusion, ["asv", "pads"]),
    "gender": (_gender, ["asv", "pads"]),
    "silence": (_silence, ["asv", "pads", "defences"]),
}
