"""Train the PAD from which audits transfer attacks: an LCNN that shares no weights with any of their victims."""

from dataclasses import asdict, replace

from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_files import PAD_WEIGHTS
from ganba.training.pad import train_pad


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
