"""Train the `ganba-robust` PAD."""

from dataclasses import asdict

from ganba.corpus.store import PackedStore
from ganba.models.pad.detector import PadSpec
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.stages.train_pad import store_pad
from ganba.training.robust import train_robust

DEFENCE = "ganba-robust"


def run(workspace: Workspace, seed: str) -> None:
    settings = workspace.params.robust
    spec = PadSpec(settings.network, settings.window_frames, workspace.params.pad.lcnn_widths, settings.floor_decibels)
    with (
        start_job(workspace, "defend", seed, DEFENCE) as job,
        job.training(f"harden_{DEFENCE}", {"pad": settings.network, "defence": DEFENCE}, asdict(settings)) as training,
    ):
        trainer, tracked = training
        pad = train_robust(spec, job.crops, [PackedStore(workspace.data("coded"))], settings, trainer)
        if tracked:
            with workspace.writing(job.models("defences", DEFENCE)) as folder:
                store_pad(job, pad, folder)
