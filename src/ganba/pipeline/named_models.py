"""What `--model` can name, as torch networks: a bundle, a registry address, an ONNX file or `module:function`."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ganba.attacks.victim import Victim
from ganba.corpus.rows import bonafide_rows, held_out_rows, per_row, spoof_rows
from ganba.errors import InputError
from ganba.evaluation.measuring import Subject, verdicts
from ganba.evaluation.results import Labels
from ganba.evaluation.scoreboard import Scoreboard
from ganba.evaluation.thresholds import Thresholds
from ganba.export.screening import refusals
from ganba.export.tandem import Tandem
from ganba.export.weights import load_tandem
from ganba.features.batches import over_clips
from ganba.features.clips import Audio
from ganba.models.foreign import Foreign, ForeignGraph, ForeignModule
from ganba.models.own import OwnCode
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.pad.foreign import ForeignDetector
from ganba.pipeline.job import Job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_names import names_bundle
from ganba.pipeline.own_models import own_code
from ganba.pipeline.params import WORKSPACE_VERSION
from ganba.pipeline.subjects import load_board
from ganba.pipeline.trained_speakers import ABOUT_KEY, is_trained_on
from ganba.runtime.manifest import Manifest
from ganba.runtime.refusals import Refusal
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


def subject_of(job: Job, model: Model, sample: int | None = None) -> Subject:
    """A bundle keeps its own ASV and thresholds, whichever corpus those came from.

    A PAD alone gets the workspace's ASV and thresholds from its dev split. It scores only `sample` clips of each class.
    """
    corpus, pad = job.corpus, model.pad.to(job.device)
    if model.tandem and model.bundle:
        return _as_shipped(job, model.tandem.to(job.device), Manifest.load(model.bundle))
    rows = np.concatenate(
        [of(corpus, split, sample) for of in (bonafide_rows, spoof_rows) for split in ("dev", "eval")]
    )
    board = load_board(job, per_row(over_clips(pad.score, corpus.audio, rows, job.device, "scoring"), rows, corpus))
    return Subject(Labels(pad.spec.architecture, board.back_end), pad, board)


def _as_shipped(job: Job, tandem: Tandem, manifest: Manifest) -> Subject:
    """With its refusals, and without the speakers that it was trained on."""
    corpus, victim = job.corpus, Victim(tandem.pad, tandem.verifier)

    def answers(audio: Audio) -> torch.Tensor:
        codes = [refusals(clip, Audio(clip).spectrogram.features) for clip in map(torch.Tensor.cpu, audio.unpadded())]
        return torch.cat([torch.cat(codes)[:, None].to(job.device), verdicts(victim, audio)], dim=1)

    is_left_out = is_trained_on(job, manifest.about.get(ABOUT_KEY, []))
    for split in ("dev", "eval"):
        if is_left_out[corpus.trials(split).rows].all():
            raise InputError(
                f"The bundle was trained on every speaker of this workspace's {split} split, so it cannot be judged "
                "here. Use a workspace with other speakers, or the one that made it."
            )
    rows = held_out_rows(corpus, with_enrolment=True)
    table = per_row(over_clips(answers, corpus.audio, rows, job.device, "scoring"), rows, corpus)
    board = Scoreboard(corpus, table[:, 1], tandem.verifier, tandem.back_end, table[:, 2:])
    board.is_refused, board.is_left_out = table[:, 0] > int(Refusal.NONE), is_left_out
    board.deployed_thresholds = Thresholds(tandem.calibration.threshold, tandem.asv_threshold)
    return Subject(
        Labels(tandem.pad.spec.architecture, board.back_end, defence=manifest.about["defence"]), tandem.pad, board
    )
