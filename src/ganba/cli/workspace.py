"""The commands that make and run a workspace."""

import gc
import os
import shlex
import shutil
import sys
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ganba.errors import InputError


class Profile(StrEnum):
    DEMO = "demo"
    SPEECH = "speech"
    ASVSPOOF2019 = "asvspoof2019"


class Scenario(StrEnum):
    LA = "LA"
    PA = "PA"


def init(
    directory: Path,
    profile: Profile = Profile.DEMO,
    scenario: Annotated[Scenario, typer.Option(case_sensitive=False)] = Scenario.LA,
    corpus: Annotated[Path | None, typer.Option(help="A folder of speakers, or the official LA or PA folder.")] = None,
    background: Annotated[Path | None, typer.Option(help="Other speakers for the ASV, such as VoxCeleb1.")] = None,
    matrix: Annotated[bool, typer.Option("--matrix", help="Every system, attack and defence of both papers.")] = False,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a parameter.")] = None,
) -> None:
    """Make a workspace, in which `dvc repro` runs the pipeline."""
    from ganba.pipeline.create import create_workspace, profile_params

    create_workspace(
        directory, profile_params(profile.value, scenario.value, corpus, background, matrix, changes or [])
    )
    # Without an active venv, this installation's dvc is not on the PATH.
    dvc = "dvc" if shutil.which("dvc") else ".ganba/bin/dvc"
    print(f"Made a {profile} workspace for {scenario}. Next: cd {shlex.quote(str(directory))} && {dvc} repro")


def link() -> None:
    """Point a cloned or moved workspace at this installation, and its MLflow store at its new place."""
    from ganba.pipeline.layout import Workspace
    from ganba.pipeline.link import link_code
    from ganba.tracking.relocation import follow_move
    from ganba.tracking.store import ARTIFACTS, DATABASE

    root = Workspace.here().root
    link_code(root)
    follow_move(root / DATABASE, root / ARTIFACTS)


def stage(
    name: str,
    arguments: Annotated[list[str] | None, typer.Argument()] = None,
    shared: Annotated[bool, typer.Option("--shared", help="Start it through the launcher, if there is one.")] = False,
) -> None:
    """Run one stage. `dvc.yaml` calls this."""
    from ganba.pipeline.layout import Workspace
    from ganba.pipeline.link import link_code

    workspace = Workspace.here()
    # The launcher is read here and not in dvc.yaml, where changing it would make every training stale.
    if (launcher := shlex.split(workspace.params.launcher)) and shared:
        if shutil.which(launcher[0]) is None:
            raise InputError(f"The launcher {launcher[0]} is not a program on the PATH. Correct it in params.yaml.")
        os.execvp(launcher[0], [*launcher, "ganba", "stage", name, *(arguments or [])])
    if os.environ.get("RANK", "0") == "0":
        link_code(workspace.root)
    if not name.isidentifier() or find_spec(f"ganba.pipeline.stages.{name}") is None:
        raise InputError(f"There is no stage {name}. dvc.yaml lists them.")
    # Imports make a million lasting objects. Collecting them, again and again and at exit, costs a second a stage.
    gc.disable()
    try:
        module = import_module(f"ganba.pipeline.stages.{name}")
        gc.freeze()
        gc.enable()
        module.run(workspace, *(arguments or []))
    except KeyboardInterrupt:
        print("\nInterrupted. Run it again to carry on; finished work is kept.", file=sys.stderr)
        raise
    gc.freeze()


def ui(port: int = 5000) -> None:
    """Start the MLflow UI for this workspace, on loopback."""
    from ganba.pipeline.layout import Workspace
    from ganba.tracking.store import ARTIFACTS, tracking_uri

    root = Workspace.here().root
    uri = tracking_uri(root)
    if uri.startswith("http"):
        print(f"This workspace tracks to a server, which has its own UI: {uri}")
        return
    print(f"The MLflow UI is starting at http://127.0.0.1:{port}", flush=True)
    store = ["--backend-store-uri", uri, "--default-artifact-root", (root / ARTIFACTS).as_uri(), "--no-serve-artifacts"]
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        *store,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    os.execve(sys.executable, command, os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"})
