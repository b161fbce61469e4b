"""`ganba evaluate`: PADs on a corpus that they were not trained for."""

import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ganba.corpus.corpus import Corpus
from ganba.corpus.external import read_external
from ganba.corpus.ingest import ingest
from ganba.errors import InputError
from ganba.evaluation.results import NONE, PAPER, Labels
from ganba.metrics.curves import accept_rate, eer
from ganba.metrics.writing import write_cm_scores
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_names import names_bundle
from ganba.pipeline.provenance import open_tracker
from ganba.progress import track
from ganba.tracking.addresses import locate_bundle

# Of each class of the workspace's dev split, to set the threshold of a PAD that has none.
THRESHOLD_CLIPS = 500


@dataclass(frozen=True)
class Evaluation:
    """A clip that a bundle refuses has the score −∞, and so counts as rejected."""

    labels: Labels
    threshold: float | None
    scores: np.ndarray
    methods: np.ndarray
    is_bonafide: np.ndarray

    def figures(self, method: str | None = None) -> dict[str, float | None]:
        spoofs = ~self.is_bonafide if method is None else self.methods == method
        bonafide, spoof, threshold = self.scores[self.is_bonafide], self.scores[spoofs], self.threshold
        return {
            "eer_pad": eer(bonafide, spoof),
            "miss_pad": None if threshold is None else 100 - 100 * accept_rate(bonafide, threshold),
            "false_accept_pad": None if threshold is None else 100 * accept_rate(spoof, threshold),
            "bonafide": len(bonafide),
            "spoofs": len(spoof),
            "refused": int(np.isneginf(bonafide).sum() + np.isneginf(spoof).sum()),
        }

    def by_method(self) -> dict[str, dict[str, float | None]]:
        return {method: self.figures(method) for method in np.unique(self.methods[~self.is_bonafide]).tolist()}


def evaluate_elsewhere(protocol: Path, audio: Path, model: str | None, subset: str | None) -> list[Evaluation]:
    """Of `model`, or else of every PAD of the workspace. In one, score files go to `audits/` and figures to MLflow."""
    listing, workspace = read_external(protocol, audio, subset), Workspace.find() and Workspace.here()
    with ExitStack() as stack:
        decoded = (
            stack.enter_context(workspace.temporary()) if workspace else Path(stack.enter_context(TemporaryDirectory()))
        )
        ingest(listing, decoded)
        other = Corpus(decoded)
        if other.is_bonafide.all() or not other.is_bonafide.any():
            raise InputError(f"{protocol} lists only one class. An error rate needs bona fide clips and spoofs.")
        scored = (
            _by_bundle(model, other)
            if names_bundle(model) and (model or not workspace)
            else _in_torch(workspace, model, other)
        )
        evaluations = [Evaluation(*each, other.attacks, other.is_bonafide) for each in scored]
        if workspace:
            mark = zlib.crc32(protocol.read_bytes() + os.fsencode(f"{audio.resolve()} {model} {subset}"))
            _record(workspace, evaluations, other, protocol.name, f"corpus-{protocol.stem}-{mark:08x}")
    return evaluations


Scores = Iterator[tuple[Labels, float | None, np.ndarray]]


def _by_bundle(model: str | None, other: Corpus) -> Scores:
    from ganba.runtime.system import System

    system = System(locate_bundle(model))
    results = track(system.score_each(iter(other.audio)), "scoring", len(other))
    scores = np.array([-np.inf if isinstance(result, InputError) else result.score for result in results])
    manifest = system.manifest
    yield (
        Labels(manifest.pad, manifest.back_end, defence=manifest.about.get("defence", NONE)),
        manifest.pad_threshold,
        scores,
    )


def _in_torch(workspace: Workspace | None, model: str | None, other: Corpus) -> Scores:
    """Thresholds come from the workspace's dev split. Outside one there are none."""
    from ganba.device import pick_device
    from ganba.features.batches import over_clips
    from ganba.pipeline.every_pad import score_with_every_pad
    from ganba.pipeline.job import start_command
    from ganba.pipeline.named_models import load_model, subject_of

    if model is None:
        assert workspace is not None
        with start_command(workspace, "cross-corpus") as job:
            for labels, board, scores in score_with_every_pad(job, other.audio):
                yield labels, board.calibration.threshold, scores
        return
    loaded, device, threshold = load_model(model), pick_device(), None
    if workspace and workspace.models(workspace.params.seeds[0], "asv").exists():
        with start_command(workspace, "cross-corpus") as job:
            threshold = subject_of(job, loaded, THRESHOLD_CLIPS, "dev").board.calibration.threshold
    scores = over_clips(loaded.pad.to(device).score, other.audio, np.arange(len(other)), device, "scoring")
    yield Labels(loaded.pad.spec.architecture, NONE, defence_setting=PAPER), threshold, scores


def _record(workspace: Workspace, evaluations: list[Evaluation], other: Corpus, protocol: str, name: str) -> None:
    tracker = open_tracker(workspace, f"cross-corpus-{os.getpid()}", {"stage": "cross-corpus"})
    params = {"protocol": protocol, "corpus_hash": other.fingerprint}
    with workspace.writing(workspace.root / "audits" / name) as folder:
        for each in evaluations:
            file = folder / f"{Path(each.labels.name).name}.cm.txt"
            write_cm_scores(file, other.names, other.attacks, other.is_bonafide, each.scores)
            with tracker.run(f"cross_corpus_{each.labels.name}", each.labels.tags(), params) as run:
                run.log(0, {figure: value for figure, value in each.figures().items() if value is not None})
