"""What every stage that runs a network starts from: its data, its device, its tracking and its checkpoints."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import torch

from ganba.corpus.corpus import Corpus
from ganba.device import pick_device, reuse_freed_memory
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import Params
from ganba.pipeline.provenance import data_hash, open_background, open_tracker, source_hash
from ganba.tracking.runs import Run, Tracker
from ganba.training.checkpoint import Checkpoint
from ganba.training.crops import TrainCrops
from ganba.training.loop import Trainer
from ganba.training.processes import Processes, join_processes

NOT_FOR_TRAINING = {"audit", "checkpoint_seconds", "evaluation", "export", "gate", "launcher"}


@dataclass
class Job:
    workspace: Workspace
    stage: str
    key: str
    seed: int
    device: torch.device
    processes: Processes
    # The hashes of the weights that this stage has read.
    loaded: list[str] = field(default_factory=list)

    @property
    def params(self) -> Params:
        return self.workspace.params

    @property
    def scratch(self) -> Path:
        """Survives a kill, and is cleared when the stage succeeds."""
        return self.workspace.scratch / "unfinished" / self.key

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.workspace.data("corpus"))

    @cached_property
    def background(self) -> Corpus | None:
        return open_background(self.workspace)

    @cached_property
    def crops(self) -> TrainCrops:
        return TrainCrops.of(self.corpus, self.device)

    @cached_property
    def tracker(self) -> Tracker:
        tags = {"stage": self.stage, "seed": str(self.seed), "device": self.device.type}
        return open_tracker(self.workspace, f"{self.key}-{self.processes.rank}", tags)

    def models(self, *parts: str) -> Path:
        return self.workspace.models(self.seed, *parts)

    def results(self, *parts: str) -> Path:
        return self.workspace.results(self.seed, *parts)

    def reading(self, folder: Path) -> Path:
        """Note a folder of weights, so that no training resumes against others than it began with."""
        self.loaded += [hashlib.sha256(file.read_bytes()).hexdigest() for file in sorted(folder.glob("*.safetensors"))]
        return folder

    def trainer(self, name: str) -> Trainer:
        """For work that is neither shared between processes nor resumed."""
        return Trainer(name, self.device, self.seed)

    @contextmanager
    def training(
        self, name: str, tags: Mapping[str, str], params: Mapping[str, object]
    ) -> Iterator[tuple[Trainer, Run | None]]:
        """A tracked, resumable training. Only the first process gets the run, and goes on to save and score."""
        settings = self.params.model_dump_json(exclude=NOT_FOR_TRAINING)
        inputs = [settings, params, data_hash(self.workspace), source_hash(), self.processes.count, self.loaded]
        digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
        checkpoint = Checkpoint(self.scratch / f"{name}.safetensors", digest, self.params.checkpoint_seconds)
        trainer = replace(self.trainer(name), processes=self.processes, checkpoint=checkpoint)
        if not self.processes.is_first:
            yield trainer, None
            return
        with self.tracker.run(name, tags, {**params, "processes": self.processes.count}) as run:
            yield replace(trainer, log=run.log), run


def start_command(workspace: Workspace, name: str) -> AbstractContextManager[Job]:
    """For the first seed's models. Unlike stages, several commands of one name may run at once."""
    return start_job(workspace, name, str(workspace.params.seeds[0]), str(os.getpid()))


@contextmanager
def start_job(workspace: Workspace, stage: str, seed: str, *names: str) -> Iterator[Job]:
    reuse_freed_memory()
    device = pick_device()
    with join_processes(device) as processes:
        job = Job(workspace, stage, "-".join([stage, seed, *names]), int(seed), device, processes)
        yield job
        processes.wait()
        if processes.is_first:
            shutil.rmtree(job.scratch, ignore_errors=True)
