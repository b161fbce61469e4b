"""`ganba upgrade`: this version's pipeline for a workspace, with DVC told that its data and weights still stand."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo

from ganba.errors import GanbaError
from ganba.pipeline.create import FILES, TEMPLATE, write_yaml
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import WORKSPACE_VERSION, check_params, read_yaml
from ganba.stages import check

# Their outputs are kept. What follows from them is measured and exported again, by the new code.
KEPT_STAGES = (
    "simulate",
    "ingest",
    "extract",
    "train_asv",
    "train_pad",
    "train_classical",
    "search",
    "imitate",
    "harden",
)
# What stands for ganba's code among a stage's dependencies: in version 1, and since.
CODE = ("src/ganba/", "data/inputs/checked", "data/inputs/code/")
REWRITTEN = ("dvc.yaml", "MLproject", "stage.sh")


def upgrade(workspace: Workspace) -> list[str]:
    """Return the data and training stages that were out of date already, and so will still run."""
    root, plan = workspace.root, workspace.upgrade_plan
    params = _current_params(read_yaml(root / "params.yaml"))
    check_params(params)
    try:
        with chdir(root):
            if not plan.exists():
                if workspace.version == WORKSPACE_VERSION:
                    check.run(workspace)
                stale = sorted(_stale_outputs(root))
                _back_up(workspace)
                # Once the definition has changed this cannot be found out again, so an interrupted upgrade reads it.
                plan.write_text(json.dumps(stale), encoding="utf-8")
            _rewrite(workspace, params)
            check.run(Workspace(root))
            left = _commit(root, [root / path for path in json.loads(plan.read_bytes())])
    except DvcException as error:
        raise GanbaError(f"DVC stopped the upgrade: {error} Put that right, and run `ganba upgrade` again.") from error
    plan.unlink()
    return left


def _current_params(document: Any) -> Any:
    def fill(section: Any, defaults: Mapping[str, Any]) -> None:
        for key, value in defaults.items():
            if key not in section:
                section[key] = value
            elif isinstance(value, Mapping) and isinstance(section[key], Mapping):
                fill(section[key], value)

    fill(document, read_yaml(TEMPLATE / "defaults.yaml"))
    document["corpus"].pop("linked", None)
    document["workspace_version"] = WORKSPACE_VERSION
    return document


def _stale_outputs(root: Path) -> Iterator[str]:
    """Those of the stages that DVC would run for any reason other than ganba's code."""
    with Repo(str(root)) as repo:
        status = repo.status()
        for stage in repo.index.stages:
            changes = [change for change in status.get(stage.addressing, []) if isinstance(change, Mapping)]
            paths = [path for change in changes for paths in change.values() for path in paths]
            if any(path != "data/inputs" and not path.startswith(CODE) for path in paths):
                yield from (out.def_path for out in stage.outs)


def _back_up(workspace: Workspace) -> None:
    with workspace.writing(workspace.scratch / "before-upgrade") as folder:
        for name in (*REWRITTEN, "params.yaml", "dvc.lock"):
            if (workspace.root / name).exists():
                shutil.copyfile(workspace.root / name, folder / name)


def _rewrite(workspace: Workspace, params: Any) -> None:
    root, code = workspace.root, workspace.root / "src" / "ganba"
    stages = read_yaml(workspace.scratch / "before-upgrade" / "dvc.yaml")["stages"]
    commands = {name: str(stage.get("do", stage).get("cmd")) for name, stage in stages.items()}
    added = {name: stages[name] for name, cmd in commands.items() if "ganba stage" not in cmd and "stage.sh" not in cmd}
    for template, name in FILES.items():
        if name in REWRITTEN and (root / name).resolve() != (TEMPLATE / template).resolve():
            shutil.copyfile(TEMPLATE / template, root / name)
    if added:
        pipeline = read_yaml(root / "dvc.yaml")
        pipeline["stages"].update(added)
        write_yaml(pipeline, root / "dvc.yaml")
    write_yaml(params, root / "params.yaml")
    if not (root / "pyproject.toml").exists() or code.is_symlink():
        # Version 1 linked to the installed package, and `dvc exp apply` could put a copy in the link's place.
        if code.is_symlink() or code.exists():
            code.rename(workspace.scratch / "before-upgrade" / "src-ganba")
        subprocess.run(["git", "rm", "-r", "--cached", "--quiet", "--ignore-unmatch", "src/ganba"], check=False)
    # DVC's experiments copy only what git knows of.
    subprocess.run(["git", "add", *REWRITTEN, "params.yaml"], check=False)


def _commit(root: Path, stale: list[Path]) -> list[str]:
    def stands(path: Path) -> bool:
        return not any(path.is_relative_to(other) or other.is_relative_to(path) for other in stale)

    with Repo(str(root)) as repo:
        stages, left = list(repo.index.stages), []
        if (root / "dvc.lock").exists():
            lock, names = read_yaml(root / "dvc.lock"), {stage.addressing for stage in stages}
            lock["stages"] = {name: entry for name, entry in lock["stages"].items() if name in names}
            write_yaml(lock, root / "dvc.lock")
        for stage in stages:
            if stage.addressing.partition("@")[0] not in KEPT_STAGES:
                continue
            outs, deps = ([Path(each.fs_path) for each in paths] for paths in (stage.outs, stage.deps))
            if not all(map(stands, outs)) or not any(map(Path.exists, outs)) or not all(map(Path.exists, deps)):
                left.append(stage.addressing)
                continue
            for out in outs:
                # Version 1 made no folder where there was nothing to put in it.
                if not out.exists():
                    out.mkdir(parents=True)
                    (out / ".empty").touch()
            repo.commit(stage.addressing, force=True)
    return left
