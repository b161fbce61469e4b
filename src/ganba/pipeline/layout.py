"""Where things are in a workspace. `dvc.yaml` names the same paths."""

import os
import shlex
import shutil
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from ganba.atomic import replacing
from ganba.errors import InputError
from ganba.pipeline.params import WORKSPACE_VERSION, Params, check_params, read_yaml
from ganba.tracking.store import store_root

COMMANDS = ("dvc", "ganba", "mlflow", "python")
# In data/corpus, where the corpus came with them.
ORGANISERS_SCORES = "organisers-asv-eval.txt"
# A trained model's folder holds its weights, and its output for each held-out row of the corpus.
PAD_WEIGHTS, PAD_SCORES = "pad.safetensors", "scores.npy"
ASV_WEIGHTS, EMBEDDINGS = "asv.safetensors", "embeddings.npy"
# The same, for the corpus over telephone lines.
CALL_SCORES, CALL_EMBEDDINGS = "scores-telephone.npy", "embeddings-telephone.npy"
PRODUCTION_POINTER = "production.dvc"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls) -> "Workspace | None":
        """The workspace that holds the current folder, of any version."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            pipeline = (folder / "dvc.yaml").read_bytes() if (folder / "dvc.yaml").is_file() else b""
            # A team's own DVC project has both of these files too.
            if (b"stage.sh check" in pipeline or b"ganba stage" in pipeline) and (folder / "params.yaml").is_file():
                return cls(folder)
        return None

    @classmethod
    def here(cls, any_version: bool = False) -> "Workspace":
        if (workspace := cls.find()) is None:
            raise InputError(f"{Path.cwd()} is not in a workspace. Go to one, or make one with `ganba init DIR`.")
        if workspace.version > WORKSPACE_VERSION:
            raise InputError(f"{workspace.root} was made by a newer ganba than this one. Install that.")
        if not any_version and (workspace.version < WORKSPACE_VERSION or workspace.upgrade_plan.exists()):
            raise InputError(
                f"{workspace.root} was made by an earlier ganba. Run `ganba upgrade` in it, which keeps its "
                "parameters, runs, registry and trained weights."
            )
        return workspace

    @cached_property
    def version(self) -> int:
        document = read_yaml(self.root / "params.yaml")
        version = document.get("workspace_version", 1) if isinstance(document, Mapping) else None
        # Anything else is a mistake, which `params` names.
        return version if isinstance(version, int) else WORKSPACE_VERSION

    @cached_property
    def params(self) -> Params:
        params = check_params(read_yaml(self.root / "params.yaml"))
        own = params.own.model_copy(update={"folder": str(self.home / Path(params.own.folder).expanduser())})
        return params.model_copy(update={"own": own})

    @property
    def home(self) -> Path:
        """Itself or, in the copy that DVC makes for an experiment, the workspace that was copied."""
        return store_root(self.root)

    @property
    def experiment(self) -> str:
        return f"ganba-{self.params.profile}-{self.params.scenario}"

    @property
    def scratch(self) -> Path:
        """Unfinished work: checkpoints, journals and outputs being written."""
        return self.root / ".ganba"

    @property
    def upgrade_plan(self) -> Path:
        """It exists only while an upgrade is unfinished."""
        return self.scratch / "upgrade.json"

    def data(self, *parts: str) -> Path:
        return self.root.joinpath("data", *parts)

    def models(self, seed: int, *parts: str) -> Path:
        return self.root.joinpath("models", f"seed-{seed}", *parts)

    def results(self, seed: int, *parts: str) -> Path:
        return self.root.joinpath("results", f"seed-{seed}", *parts)

    def lock(self) -> FileLock:
        """Held for a moment, by whoever moves or removes what others may be using."""
        return FileLock(self.home / ".ganba" / "lock")

    def link_commands(self) -> None:
        """Let `stage.sh` and the user run this installation's commands when its venv is not active.

        They are scripts that set the PATH, and not links, because DVC's queue looks for `dvc` there.
        """
        folder, scripts = self.home / ".ganba" / "bin", shlex.quote(str(Path(sysconfig.get_path("scripts")).resolve()))
        with self.lock():
            if folder.is_symlink():
                folder.unlink()
            folder.mkdir(exist_ok=True)
            for name in COMMANDS:
                with replacing(folder / name) as script:
                    script.write_bytes(os.fsencode(f'#!/bin/sh\nPATH={scripts}:"$PATH" exec {scripts}/{name} "$@"\n'))
                    script.chmod(0o755)

    @contextmanager
    def temporary(self) -> Iterator[Path]:
        """A folder for this caller alone. One that a kill leaves behind is removed by the next caller."""
        parent = self.scratch / "temporary"
        with self.lock():
            parent.mkdir(parents=True, exist_ok=True)
            for other in parent.iterdir():
                with suppress(Timeout), FileLock(other / "lock", timeout=0):
                    shutil.rmtree(other, ignore_errors=True)
            folder = Path(tempfile.mkdtemp(dir=parent))
            mine = FileLock(folder / "lock")
            mine.acquire()
        try:
            (folder / "work").mkdir()
            yield folder / "work"
        finally:
            shutil.rmtree(folder / "work", ignore_errors=True)
            with self.lock():
                mine.release()
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def writing(self, folder: Path) -> Iterator[Path]:
        """A new, empty folder that becomes `folder` in one step, and only if the work succeeds."""
        with self.temporary() as partial:
            yield partial
            if not any(partial.iterdir()):
                # DVC does not restore an empty folder reliably, and later stages depend on this one.
                (partial / ".empty").touch()
            with self.lock():
                shutil.rmtree(folder, ignore_errors=True)
                folder.parent.mkdir(parents=True, exist_ok=True)
                partial.rename(folder)
