"""Which data, code and commit a run or a model came from."""

import hashlib
import subprocess
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ganba.corpus.corpus import Corpus
from ganba.corpus.manifest import HEADER_FILE
from ganba.pipeline.layout import Workspace
from ganba.tracking.runs import Tracker


def open_background(workspace: Workspace) -> Corpus | None:
    folder = workspace.data("background")
    return Corpus(folder) if (folder / HEADER_FILE).exists() else None


def data_hash(workspace: Workspace) -> str:
    """Of the corpus and the background. Each header holds the fingerprint of its labels and audio."""
    headers = (workspace.data(name, HEADER_FILE) for name in ("corpus", "background"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in headers if path.exists())).hexdigest()[:16]


@cache
def source_hash() -> str:
    files = sorted(Path(__file__).resolve().parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def provenance(workspace: Workspace) -> dict[str, str]:
    head = subprocess.run(
        ["git", "rev-parse", "--verify", "--quiet", "HEAD"],
        cwd=workspace.root,
        capture_output=True,
        text=True,
        check=False,
    )
    return {
        "profile": workspace.params.profile,
        "scenario": workspace.params.scenario,
        "commit": head.stdout.strip() or "none",
        "data_hash": data_hash(workspace),
        "source_hash": source_hash(),
        "ganba_version": version("ganba"),
    }


def open_tracker(workspace: Workspace, key: str, tags: Mapping[str, str]) -> Tracker:
    origin = provenance(workspace)
    shown = {"mlflow.source.git.commit": origin["commit"], "mlflow.source.name": "dvc.yaml"}
    return Tracker(
        workspace.root, workspace.experiment, {**origin, **shown, **tags}, workspace.scratch / "open-runs" / key
    )
