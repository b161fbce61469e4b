"""Which of a workspace's outputs are out of date for any reason other than ganba's own code."""

import hashlib
import os
from collections.abc import Mapping

from dvc.repo import Repo

from ganba.audio.files import walk
from ganba.errors import InputError
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import read_yaml

# What stands for ganba's code among a stage's dependencies: in version 1, and since.
CODE = ("src/ganba/", "data/inputs/checked", "data/inputs/code/")


def stale_outputs(workspace: Workspace) -> list[str]:
    root, stale = workspace.root, list[str]()
    locked = read_yaml(root / "dvc.lock")["stages"] if (root / "dvc.lock").exists() else {}
    with Repo(str(root)) as repo:
        status = repo.status()
        for stage in repo.index.stages:
            outs = [out.def_path for out in stage.outs]
            is_kept = [out.startswith(("data/", "models/")) and not out.startswith("data/inputs") for out in outs]
            if stage.addressing in locked and any(is_kept) and not all((root / out).exists() for out in outs):
                raise InputError(
                    f"dvc.lock lists {', '.join(outs)}, which is not here, and the upgrade would lose track of it. Run "
                    "`dvc pull` or `dvc checkout` first. To train everything afresh instead, delete dvc.lock."
                )
            changes = [change for change in status.get(stage.addressing, []) if isinstance(change, Mapping)]
            paths = [path for change in changes for paths in change.values() for path in paths]
            if any(path != "data/inputs" and not path.startswith(CODE) for path in paths):
                stale += outs
    corpus = read_yaml(root / "params.yaml")["corpus"]
    for key in corpus.get("linked", []):
        if _changed_behind_links(workspace, key, corpus[key]):
            stale += ["data/simulated", "data/corpus"] if key == "path" else ["data/background"]
    return stale


def _changed_behind_links(workspace: Workspace, key: str, path: str) -> bool:
    """Version 1 summed such a folder up in a stage of its own, which can no longer run."""
    folder, noted = workspace.root / path, workspace.data("inputs", key, "listing.sha256")
    entries = (entry for entry in walk(folder) if entry.is_file())
    listing = "".join(repr((os.path.relpath(e, folder), e.stat().st_size, e.stat().st_mtime_ns)) for e in entries)
    return not noted.exists() or noted.read_text(encoding="utf-8") != hashlib.sha256(listing.encode()).hexdigest()
