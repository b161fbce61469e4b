"""`ganba upgrade`: this version's pipeline for a workspace, with DVC told that its data and weights still stand."""

import json
import shutil
import subprocess
from collections.abc import Callable, Mapping
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo

from ganba.errors import GanbaError
from ganba.pipeline.create import FILES, TEMPLATE, write_yaml
from ganba.pipeline.hardening import defence_inputs
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import WORKSPACE_VERSION, check_params, read_yaml
from ganba.pipeline.staleness import stale_outputs
from ganba.stages import check

# Their outputs are kept. What follows from them is measured and exported again, by the new code.
KEPT_STAGES = (
    "simulate",
    "synthesise",
    "ingest",
    "extract",
    "train_asv",
    "train_pad",
    "train_classical",
    "search",
    "imitate",
    "harden",
)
REWRITTEN = ("dvc.yaml", "MLproject", "stage.sh")
# No stage's outputs any more. In place, they would make the folders that hold them differ from a clone's.
SET_ASIDE = ("models/seed-*/attacker-asv", "data/coded", "data/features/asv-mfcc")


def upgrade(workspace: Workspace) -> list[str]:
    """Return the data and training stages that were out of date already, and so will still run."""
    root, params = workspace.root, _current_params(read_yaml(workspace.root / "params.yaml"))
    check_params(params)
    earlier = root
    try:
        with chdir(root):
            plan = _plan(workspace)
            earlier, stale = root / plan["backup"], [root / path for path in plan["stale"]]

            def stands(path: Path) -> bool:
                return not any(path.is_relative_to(other) or other.is_relative_to(path) for other in stale)

            _rewrite(root, earlier, params)
            check.run(Workspace(root))
            left = _commit(root, stands)
            _keep_defences(Workspace(root), stands)
    except DvcException as error:
        raise GanbaError(
            f"DVC stopped the upgrade: {error}\nRun `ganba upgrade` again once that is put right. Your own stages are "
            f"taken from {earlier / 'dvc.yaml'}."
        ) from error
    workspace.upgrade_plan.unlink()
    return left


def _current_params(document: Any) -> Any:
    def fill(section: Any, defaults: Mapping[str, Any]) -> None:
        for key, value in defaults.items():
            if key not in section:
                section[key] = value
            elif isinstance(value, Mapping) and isinstance(section[key], Mapping):
                fill(section[key], value)

    # As its weights were trained, where the default is now another.
    earlier = {
        "asv": {"network": "tdnn", "room_share": 0.7, "cohort": 0},
        "robust": dict.fromkeys(("filter_share", "mixed_share", "background_share", "elsewhere_share"), 0.0),
    }
    fill(document, {"simulation": {"methods": None}, **earlier})
    fill(document, read_yaml(TEMPLATE / "defaults.yaml"))
    document["corpus"].pop("linked", None)
    document.pop("features", None)
    document["workspace_version"] = WORKSPACE_VERSION
    return document


def _plan(workspace: Workspace) -> Any:
    """Once the definition has changed, what was stale cannot be found out again. An interrupted upgrade reads it."""
    if not workspace.upgrade_plan.exists():
        if workspace.version == WORKSPACE_VERSION:
            check.run(workspace)
        plan = {
            "stale": stale_outputs(workspace),
            "backup": f".ganba/before-upgrade/{datetime.now(UTC):%Y-%m-%dT%H%M%S}",
        }
        with workspace.writing(workspace.root / str(plan["backup"])) as folder:
            for name in (*REWRITTEN, "params.yaml", "dvc.lock"):
                if (workspace.root / name).exists():
                    shutil.copyfile(workspace.root / name, folder / name)
        workspace.upgrade_plan.write_text(json.dumps(plan), encoding="utf-8")
    return json.loads(workspace.upgrade_plan.read_bytes())


def _rewrite(root: Path, earlier: Path, params: Any) -> None:
    for template, name in FILES.items():
        if name in REWRITTEN and (root / name).resolve() != (TEMPLATE / template).resolve():
            shutil.copyfile(TEMPLATE / template, root / name)
    if pipeline := _with_additions(read_yaml(root / "dvc.yaml"), read_yaml(earlier / "dvc.yaml")):
        write_yaml(pipeline, root / "dvc.yaml")
    write_yaml(params, root / "params.yaml")
    # Version 1 linked to the installed package, and `dvc exp apply` could put a copy in the link's place.
    if (code := root / "src" / "ganba").is_symlink() or (code.exists() and not (root / "pyproject.toml").exists()):
        code.rename(earlier / "src-ganba")
        subprocess.run(["git", "rm", "-r", "--cached", "--quiet", "--ignore-unmatch", "src/ganba"], check=False)
    for folder in (folder for pattern in SET_ASIDE for folder in list(root.glob(pattern))):
        folder.rename(earlier / "-".join(folder.relative_to(root).parts))
    # DVC's experiments copy only what git knows of.
    subprocess.run(["git", "add", *REWRITTEN, "params.yaml"], check=False)


def _with_additions(pipeline: Any, earlier: Any) -> Any:
    """The pipeline with the stages, metrics and so on that the user had added, or None if there were none."""
    commands = {name: str(stage.get("do", stage).get("cmd")) for name, stage in earlier["stages"].items()}
    added = {
        n: earlier["stages"][n] for n, cmd in commands.items() if "ganba stage" not in cmd and "stage.sh" not in cmd
    }
    pipeline["stages"].update(added)
    is_changed = bool(added)
    # Only their stages can need the earlier variables.
    for key in (key for key in earlier if key != "stages" and (added or key != "vars")):
        if key not in pipeline:
            pipeline[key], is_changed = earlier[key], True
        elif entries := [entry for entry in earlier[key] if entry not in pipeline[key]]:
            pipeline[key].extend(entries)
            is_changed = True
    return pipeline if is_changed else None


def _commit(root: Path, stands: Callable[[Path], bool]) -> list[str]:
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


def _keep_defences(workspace: Workspace, stands: Callable[[Path], bool]) -> None:
    """As finished parts, so that a change to one defence does not retrain the others."""
    for seed in workspace.params.seeds:
        with start_job(workspace, "harden", str(seed)) as job:
            for name in workspace.params.all_defences:
                needed = [job.models("defences", name), job.results("search"), workspace.data("corpus")]
                if all(map(Path.exists, needed)) and stands(needed[0]):
                    job.keep(name, *defence_inputs(job, name), needed[0])
