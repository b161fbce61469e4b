"""Train one undefended neural PAD. The user's own is trained already, and is only scored."""

from dataclasses import asdict

from ganba.evaluation.results import NONE
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.own_models import new_detector
from ganba.pipeline.subjects import store_pad
from ganba.training.pad import train_pad


def run(workspace: Workspace, seed: str, name: str) -> None:
    settings, address = workspace.params.pad, workspace.params.own.pads.get(name)
    logged = {"address": address} if address else asdict(settings)
    with (
        start_job(workspace, "train_pad", seed, name) as job,
        job.training(f"train_{name}", {"pad": name, "defence": NONE}, logged) as (trainer, tracked),
    ):
        pad = trainer.new(lambda: new_detector(job.params, name).eval())
        if not address:
            train_pad(pad, job.crops, settings, trainer)
        if tracked:
            with workspace.writing(job.models("pads", name)) as folder:
                store_pad(job, pad, folder)
