"""Train one undefended neural PAD."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from ganba.evaluation.pad_scores import score_held_out
from ganba.evaluation.results import NONE
from ganba.models.pad.detector import Pad
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_files import PAD_SCORES, PAD_WEIGHTS
from ganba.training.pad import train_pad


def run(workspace: Workspace, seed: str, architecture: str) -> None:
    settings, tags = workspace.params.pad, {"pad": architecture, "defence": NONE}
    with (
        start_job(workspace, "train_pad", seed, architecture) as job,
        job.training(f"train_{architecture}", tags, asdict(settings)) as (trainer, tracked),
    ):
        pad = train_pad(architecture, job.crops, settings, trainer)
        if tracked:
            with workspace.writing(job.models("pads", architecture)) as folder:
                store_pad(job, pad, folder)


def store_pad(job: Job, pad: Pad, folder: Path) -> None:
    pad.save(folder / PAD_WEIGHTS)
    np.save(folder / PAD_SCORES, score_held_out(pad, job.corpus, job.device))
