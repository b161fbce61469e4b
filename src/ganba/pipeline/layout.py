"""Where things are in a workspace. `dvc.yaml` names the same paths."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ganba.errors import InputError
from ganba.pipeline.params import Params, check_params, read_yaml

# In data/corpus, where the corpus came with them.
ORGANISERS_SCORES = "organisers-asv-eval.txt"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def here(cls) -> "Workspace":
        """The workspace that holds the current folder."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "dvc.yaml").is_file() and (folder / "params.yaml").is_file():
                return cls(folder)
        raise InputError(f"{Path.cwd()} is not in a workspace. Go to one, or make one with `ganba init DIR`.")

    @cached_property
    def params(self) -> Params:
        return check_params(read_yaml(self.root / "params.yaml"))

    @property
    def scratch(self) -> Path:
        """Unfinished work: checkpoints, journals and outputs being written."""
        return self.root / ".ganba"

    def data(self, *parts: str) -> Path:
        return self.root.joinpath("data", *parts)

    def models(self, seed: int, *parts: str) -> Path:
        return self.root.joinpath("models", f"seed-{seed}", *parts)

    def results(self, seed: int, *parts: str) -> Path:
        return self.root.joinpath("results", f"seed-{seed}", *parts)

    @contextmanager
    def writing(self, folder: Path) -> Iterator[Path]:
        """A new, empty folder that becomes `folder` in one step, and only if the work succeeds."""
        partial = self.scratch / "partial" / folder.relative_to(self.root)
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            yield partial
            if not any(partial.iterdir()):
                # DVC does not restore an empty folder reliably, and later stages depend on this one.
                (partial / ".empty").touch()
            shutil.rmtree(folder, ignore_errors=True)
            folder.parent.mkdir(parents=True, exist_ok=True)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
