"""What `--model` can name, as torch networks: a bundle, a registry address, an ONNX file or `module:function`."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ganba.audio.bands import TELEPHONE
from ganba.corpus.rows import bonafide_rows, per_row, spoof_rows
from ganba.evaluation.measuring import Subject
from ganba.evaluation.results import Labels
from ganba.export.tandem import Tandem
from ganba.export.weights import load_tandem
from ganba.features.batches import over_clips
from ganba.models.foreign import Foreign, ForeignGraph, ForeignModule
from ganba.models.own import OwnCode
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.pad.foreign import ForeignDetector
from ganba.pipeline.job import Job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_names import names_bundle
from ganba.pipeline.own_models import own_code
from ganba.pipeline.params import WORKSPACE_VERSION
from ganba.pipeline.shipped import shipped_boards
from ganba.pipeline.subjects import load_board
from ganba.pipeline.trained_speakers import left_out_rows
from ganba.runtime.manifest import Manifest
from ganba.tracking.addresses import locate_bundle

# Of the crops on which attacks are trained against a PAD that takes any length.
CROP_FRAMES = 200


@dataclass(frozen=True)
class Model:
    """A PAD and, if it came from a `bundle`, the whole `tandem`."""

    pad: Detector
    tandem: Tandem | None = None
    bundle: Path | None = None


def load_model(
    model: str | os.PathLike[str] | torch.nn.Module | None = None, trust: str | Collection[str] = ()
) -> Model:
    """By default the workspace's bundle. One that holds networks of your own needs their `module:function` in `trust`,
    unless the workspace's `params.yaml` names them.
    """
    foreign: Foreign
    if isinstance(model, torch.nn.Module):
        foreign = ForeignModule(type(model).__name__, model)
    elif names_bundle(name := None if model is None else os.fspath(model)):
        folder = locate_bundle(name)
        tandem = load_tandem(folder, _trusted(trust))
        return Model(tandem.pad, tandem, folder)
    elif str(name).lower().endswith(".onnx"):
        foreign = ForeignGraph.read(Path(str(name)))
    else:
        foreign = ForeignModule(str(name), _trusted([str(name)]).build(str(name)))
    # The name goes into file names, so it keeps only plain characters.
    plain = re.sub(r"\W", "-", foreign.name.removesuffix(".onnx"))[-40:]
    return Model(ForeignDetector(PadSpec(plain, CROP_FRAMES), foreign))


def _trusted(trust: str | Collection[str]) -> OwnCode:
    workspace = Workspace.find()
    is_current = workspace and workspace.version == WORKSPACE_VERSION
    return OwnCode(
        {**OwnCode.of(trust).folders, **(own_code(workspace.params).folders if workspace and is_current else {})}
    )


def subject_of(job: Job, model: Model, sample: int | None = None, split: str = "eval") -> Subject:
    """A bundle keeps its own ASV and thresholds, whichever corpus those came from.

    It is scored on `split` and on dev. A PAD alone gets the workspace's ASV and thresholds from its dev
    split, and scores only `sample` clips of each class.
    """
    corpus, pad, splits = job.corpus, model.pad.to(job.device), tuple(dict.fromkeys(["dev", split]))
    if model.tandem and model.bundle:
        return _as_shipped(job, model.tandem, Manifest.load(model.bundle), splits)
    rows = np.concatenate([of(corpus, split, sample) for of in (bonafide_rows, spoof_rows) for split in splits])
    board = load_board(job, per_row(over_clips(pad.score, corpus.audio, rows, job.device, "scoring"), rows, corpus))
    return Subject(Labels(pad.spec.architecture, board.back_end), pad, board)


def _as_shipped(job: Job, tandem: Tandem, manifest: Manifest, splits: tuple[str, ...]) -> Subject:
    is_left_out = left_out_rows(job, manifest, splits)
    board, *calls = shipped_boards(tandem, job.corpus, splits, is_left_out, job.device)
    labels = Labels(tandem.pad.spec.architecture, board.back_end, defence=manifest.about["defence"])
    return Subject(labels, tandem.pad, board, (calls[0], tandem.points[TELEPHONE]) if calls else None)
