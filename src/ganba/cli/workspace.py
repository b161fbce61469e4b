"""The commands that make and run a workspace."""

import os
import shlex
import shutil
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

_LABELLED_USES = {
    "labelled": "The labelled data stands alone: nothing is simulated.",
    "librispeech": "The labelled data joins LibriSpeech, which is downloaded for its speakers. --corpus replaces that.",
    "synthetic": "The labelled data joins the demo's synthesised talkers. For real voices, add --profile speech.",
}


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
    labelled: Annotated[
        list[Path] | None,
        typer.Option(help="Known real and fake clips: a table, a folder with real/ and fake/, or a protocol."),
    ] = None,
    pad: Annotated[str | None, typer.Option(metavar="MODULE:FUNCTION", help="Your own trained detector.")] = None,
    asv: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION|FILE.onnx", help="Your own speaker model.")
    ] = None,
    matrix: Annotated[bool, typer.Option("--matrix", help="Every system, attack and defence of both papers.")] = False,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a parameter.")] = None,
) -> None:
    """Make a workspace, in which `dvc repro` runs the pipeline."""
    from ganba.pipeline.create import create_workspace, profile_params

    document = profile_params(
        profile.value, scenario.value, corpus, background, matrix, changes or [], pad, asv, labelled or []
    )
    create_workspace(directory, document)
    if labelled and (use := _LABELLED_USES.get(document["corpus"]["source"])):
        print(use)
    # Without an active venv, this installation's dvc is not on the PATH.
    dvc = "dvc" if shutil.which("dvc") else ".ganba/bin/dvc"
    print(f"Made a {profile} workspace for {scenario}. Next: cd {shlex.quote(str(directory))} && {dvc} repro")


def upgrade() -> None:
    """Bring this workspace up to the installed version. Its parameters, runs, registry and trained weights are kept."""
    from ganba.pipeline.layout import Workspace
    from ganba.pipeline.production_copy import save_copy
    from ganba.pipeline.upgrade import upgrade

    if left := upgrade(Workspace.here(any_version=True)):
        print(f"These stages were not up to date, so `dvc repro` will run them: {', '.join(left)}.")
    print("Upgraded. Commit the changed files. `dvc repro` then measures, exports and reports with this version.")
    save_copy(Workspace.here())


def link() -> None:
    """Point a cloned or moved workspace at this installation, and its MLflow store at its new place."""
    from ganba.pipeline.layout import Workspace
    from ganba.tracking.relocation import follow_move
    from ganba.tracking.store import ARTIFACTS, DATABASE

    workspace = Workspace.here()
    workspace.link_commands()
    follow_move(workspace.root / DATABASE, workspace.root / ARTIFACTS)


def ui(port: int = 5000) -> None:
    """Start the MLflow UI for this workspace, on loopback."""
    from ganba.pipeline.layout import Workspace
    from ganba.tracking.store import ARTIFACTS, connect, tracking_uri

    root, name = (workspace := Workspace.here()).root, workspace.experiment
    uri = tracking_uri(root)
    if uri.startswith("http"):
        print(f"This workspace tracks to a server, which has its own UI: {uri}")
        return
    # The front page shows no runs.
    found = connect(root).get_experiment_by_name(name)
    page = f"/#/experiments/{found.experiment_id}/runs?workflowType=machine_learning" if found else ""
    print(f"The MLflow UI is starting at http://127.0.0.1:{port}{page}", flush=True)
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
