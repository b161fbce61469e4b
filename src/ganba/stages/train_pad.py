"""Train one undefended neural PAD. The user's own is trained already, and is only scored."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from ganba.evaluation.results import NONE
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.own_models import new_detector
from ganba.pipeline.subjects import store_pad
from ganba.training.pad import train_pad


def run(workspace: Workspace, seed: str, name: str) -> None:
    params = workspace.params
    with start_job(workspace, "train_pad", seed, name) as job, job.writing(job.models("pads", name)) as folder:
        if pretrained := params.pretrained.get(name):
            # As a part, so that a change to the other PADs' parameters does not run the encoder again.
            batch_size = params.pad.batch_size if pretrained.fine_tuning_steps else None
            used = (params.scenario, batch_size, params.telephone_share, params.own.asv is None)
            job.part(folder, used, [workspace.data("inputs", "pads", name)], partial(_train, job, name), name)
        else:
            _train(job, name, folder)


def _train(job: Job, name: str, folder: Path) -> None:
    address, pretrained = job.params.own.pads.get(name), job.params.pretrained.get(name)
    logged = {"address": address} if address else asdict(pretrained or job.params.pad)
    with job.training(f"train_{name}", {"pad": name, "defence": NONE}, logged) as (trainer, tracked):
        pad = trainer.new(lambda: new_detector(job.params, name).eval())
        if pretrained:
            # Here, to spare the other PADs its slow imports.
            from ganba.pipeline.pretrained import train_pretrained

            train_pretrained(job, pad, pretrained, trainer)
        elif not address:
            train_pad(pad, job.crops, job.params.pad, trainer)
        if tracked:
            store_pad(job, pad, folder, is_for_calls=bool(pretrained))
