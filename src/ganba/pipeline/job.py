"""What every stage that runs a network starts from: its data, its device, its tracking and its checkpoints."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch

from ganba.allocator import reuse_freed_memory
from ganba.audio.bands import WIDE
from ganba.corpus.corpus import Corpus
from ganba.device import describe_device, pick_device
from ganba.pipeline.fingerprints import code_digest, digest, files_digest
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import Params
from ganba.pipeline.provenance import data_hash, open_background, open_tracker
from ganba.pipeline.telephone import as_calls, own_bands
from ganba.storage import weights_digest
from ganba.tracking.runs import Run, Tracker
from ganba.training.checkpoint import Checkpoint
from ganba.training.crops import TrainCrops
from ganba.training.loop import Trainer
from ganba.training.processes import Processes, join_processes


@dataclass
class Job:
    workspace: Workspace
    stage: str
    key: str
    seed: int
    device: torch.device
    processes: Processes
    # The digest of all that the part in hand depends on.
    part_inputs: str = ""
    # The run of the training in hand, or of the last one.
    training_run: Run | None = None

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
    def calls(self) -> Corpus | None:
        """The corpus over telephone lines, if those are to be served and it is not of them already."""
        return as_calls(self.corpus) if self.params.telephone_share and own_bands(self.corpus)[0] == WIDE else None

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

    def writing(self, folder: Path) -> AbstractContextManager[Path]:
        """Only the first process's folder is kept."""
        return self.workspace.writing(folder) if self.processes.is_first else self.workspace.temporary()

    def trainer(self, name: str) -> Trainer:
        """For work that is neither shared between processes nor resumed."""
        return Trainer(name, self.device, self.seed)

    def part(
        self, target: Path, settings: object, reads: Sequence[Path], work: Callable[[Path], None], name: str = ""
    ) -> None:
        """Add to `target` what `work` writes to a folder, or what it last wrote from the very same inputs.

        A stage with several parts then redoes only those that a change affects. `settings` and the files at `reads`
        must be all that the part takes from the parameters and from earlier stages, besides the data.
        """
        name = name or target.name
        kept = self._finished(name, settings, reads)
        self.part_inputs = kept.name
        with self.workspace.lock():
            if (is_done := kept.exists()) and self.processes.is_first:
                print(f"Keeping {name}, which nothing has changed.", file=sys.stderr)
                shutil.copytree(kept, target, dirs_exist_ok=True)
        if not is_done:
            with self.writing(kept.parent) as folder:
                (folder / kept.name).mkdir()
                work(folder / kept.name)
                if self.processes.is_first:
                    shutil.copytree(folder / kept.name, target, dirs_exist_ok=True)
        self.processes.wait()

    def keep(self, name: str, settings: object, reads: Sequence[Path], folder: Path) -> None:
        """Take `folder` as what that part gives from these inputs."""
        kept = self._finished(name, settings, reads)
        with self.writing(kept.parent) as parent:
            shutil.copytree(folder, parent / kept.name)

    def _finished(self, name: str, settings: object, reads: Sequence[Path]) -> Path:
        files = [file for path in reads for file in ([path] if path.is_file() else sorted(path.rglob("*.*")))]
        inputs = digest(self._inputs, settings, files_digest(files, self.workspace.root))
        return self.workspace.home / ".ganba" / "finished" / self.key / name / inputs

    @contextmanager
    def training(
        self, name: str, tags: Mapping[str, str], params: Mapping[str, object]
    ) -> Iterator[tuple[Trainer, Run | None]]:
        """A tracked, resumable training. Only the first process gets the run, and goes on to save and score."""
        inputs = digest(self._inputs, self.part_inputs, params, self.processes.count)
        checkpoint = Checkpoint(self.scratch / f"{name}.safetensors", inputs, self.params.checkpoint_seconds)
        trainer = replace(self.trainer(name), processes=self.processes, checkpoint=checkpoint)
        if not self.processes.is_first:
            yield trainer, None
            return
        with self.tracker.run(name, tags, {**params, "processes": self.processes.count}) as run:
            self.training_run = run
            yield replace(trainer, log=run.log), run

    def tag_weights(self, name: str, module: torch.nn.Module) -> None:
        """So that a registered version can lead back to the run that trained it."""
        if self.training_run:
            self.training_run.tag(name, weights_digest(module))

    @cached_property
    def _inputs(self) -> str:
        """The stored features are too large to read, so the code that made them stands in."""
        code = [code_digest(stage) for stage in (self.stage, "ingest", "extract")]
        return digest(code, data_hash(self.workspace), self.seed, self.device.type)


def start_command(workspace: Workspace, name: str) -> AbstractContextManager[Job]:
    """For the first seed's models. Unlike stages, several commands of one name may run at once."""
    return start_job(workspace, name, str(workspace.params.seeds[0]), str(os.getpid()))


@contextmanager
def start_job(workspace: Workspace, stage: str, seed: str, *names: str) -> Iterator[Job]:
    reuse_freed_memory()
    device = pick_device()
    with join_processes(device) as processes:
        print(f"{stage} runs on {describe_device(device)}.", file=sys.stderr)
        job = Job(workspace, stage, "-".join([stage, seed, *names]), int(seed), device, processes)
        yield job
        processes.wait()
        if processes.is_first:
            shutil.rmtree(job.scratch, ignore_errors=True)
