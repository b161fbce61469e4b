"""Train the PAD from which audits transfer attacks: an LCNN that shares no weights with any of their victims."""

from dataclasses import asdict, replace

from ganba.recipes.pad import train_pad
from ganba.stages.job import start_job
from ganba.stages.model_files import PAD_WEIGHTS
from ganba.workspace.layout import Workspace


def run(workspace: Workspace, seed: str) -> None:
    settings = replace(workspace.params.pad, steps=workspace.params.audit.surrogate_steps)
    with (
        start_job(workspace, "train_surrogate", seed) as job,
        job.training("train_surrogate", {}, asdict(settings)) as (trainer, tracked),
    ):
        pad = train_pad("lcnn", job.crops, settings, trainer)
        if tracked:
            with workspace.writing(job.models("surrogate")) as folder:
                pad.save(folder / PAD_WEIGHTS)
