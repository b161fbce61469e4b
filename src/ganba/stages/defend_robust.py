"""Train the `ganba-robust` PAD."""

from dataclasses import asdict

from ganba.asv.verifier import Verifier
from ganba.corpus.store import PackedStore
from ganba.pad.detector import PadSpec
from ganba.recipes.robust import train_robust
from ganba.stages.job import start_job
from ganba.stages.model_files import ASV_WEIGHTS
from ganba.stages.train_pad import store_pad
from ganba.workspace.layout import Workspace

DEFENCE = "ganba-robust"


def run(workspace: Workspace, seed: str, architecture: str) -> None:
    params = workspace.params
    tags = {"pad": architecture, "defence": DEFENCE}
    with (
        start_job(workspace, "defend", seed, DEFENCE) as job,
        job.training(f"harden_{DEFENCE}", tags, asdict(params.robust)) as (trainer, tracked),
    ):
        spec = PadSpec(architecture, params.pad.window_frames, params.robust.lcnn_widths, params.robust.floor_decibels)
        verifier = Verifier.load(job.reading(job.models("asv")) / ASV_WEIGHTS).to(job.device)
        coded = [PackedStore(workspace.data("coded"))]
        pad = train_robust(spec, verifier, job.crops, coded, params.robust, params.ganba, trainer)
        if tracked:
            with workspace.writing(job.models("defences", DEFENCE)) as folder:
                store_pad(job, pad, folder)
