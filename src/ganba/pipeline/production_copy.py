"""`production/`: the bundles that are and were in production, kept by DVC so that they outlive the registry."""

import json
import shutil
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient

from ganba.errors import GanbaError, InputError
from ganba.pipeline.layout import PRODUCTION_POINTER as POINTER
from ganba.pipeline.layout import Workspace
from ganba.pipeline.registration import register_once
from ganba.runtime.manifest import Manifest
from ganba.tracking.production import move_production, read_production
from ganba.tracking.store import connect
from ganba.tracking.versions import download_bundle, numbered

FORMAT_VERSION = 1
FOLDER, HISTORY = "production", "history.json"


def save_copy(workspace: Workspace) -> None:
    """Bring the copy up to date. Production has moved by now, so a failure must not look like a refusal."""
    try:
        _save_copy(workspace)
    except (GanbaError, OSError) as error:
        again = "`ganba promote VERSION` with the version in production makes it again"
        print(f"Warning: the copy in {FOLDER}/ is out of date. {error} {again}.", file=sys.stderr)


def _save_copy(workspace: Workspace) -> None:
    client, folder = connect(workspace.root), workspace.root / FOLDER
    workspace.scratch.mkdir(exist_ok=True)
    with FileLock(workspace.scratch / "production.lock"):
        if not (history := read_production(client).history):
            return
        if folder.exists() and not (folder / HISTORY).is_file() and not (workspace.root / POINTER).is_file():
            raise InputError(f"{folder} is needed for the copy of production, but holds other files. Move it away.")
        with workspace.writing(folder) as draft:
            saved = [(number, _save_bundle(workspace, client, number, draft)) for number in history]
            entries = [{"version": number, "bundle": name} for number, name in saved if name]
            document = {"format_version": FORMAT_VERSION, "history": entries}
            (draft / HISTORY).write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
        added = subprocess.run(
            [sys.executable, "-m", "dvc", "add", FOLDER],
            cwd=workspace.root,
            capture_output=True,
            text=True,
            check=False,
        )
    if added.returncode:
        raise GanbaError(f"DVC did not take the copy: {added.stderr.strip()}")


def recover(workspace: Workspace, named: int | None = None) -> None:
    """Put production and its history back into a registry that has never had any. `named` is a user's version."""
    client = connect(workspace.root)
    if not (workspace.root / POINTER).is_file() or read_production(client).history:
        return
    versions = [(old, register_once(workspace, bundle)) for old, bundle in _read_history(workspace.root / FOLDER)]
    if versions and not (start := read_production(client)).history:
        # Two versions of one bundle are one version now.
        history = [new for new, _ in groupby(new for _, new in versions)]
        move_production(client, start, history, f"Recovered from {POINTER}")
        renumbered = "".join(f" Version {old} is now {new}." for old, new in dict(versions).items() if old != new)
        print(f"Recovered production from {POINTER}: it is version {versions[-1][1]}.{renumbered}")
        if named is not None:
            raise InputError(f"Version {named} may be another model now. Check the number, then run this again.")


def offer_recovery(workspace: Workspace) -> None:
    """For the pipeline, which can do its own work without the copy."""
    try:
        recover(workspace)
    except InputError as error:
        print(f"Warning: {error}", file=sys.stderr)


def local_bundle(workspace: Workspace, bundle_id: str | None) -> Path | None:
    """Where the workspace has that bundle whole."""
    for manifest_file in (*workspace.root.glob(f"{FOLDER}/*/bundle.json"), workspace.root / "export" / "bundle.json"):
        try:
            if (manifest := Manifest.load(manifest_file.parent)).id == bundle_id:
                manifest.read_files(manifest_file.parent)
                return manifest_file.parent
        except InputError:
            continue
    return None


def _save_bundle(workspace: Workspace, client: MlflowClient, number: int, draft: Path) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            version = numbered(client, number)
            bundle = local_bundle(workspace, version.tags.get("bundle")) or download_bundle(version, Path(scratch))
        except InputError as error:
            print(f"Warning: {FOLDER}/ has no copy of version {number}. {error}", file=sys.stderr)
            return None
        name = Manifest.load(bundle).id
        if "bundle" not in version.tags:
            # So that the copy can be matched to the version if its own files are lost.
            client.set_model_version_tag(version.name, version.version, "bundle", name)
        if not (draft / name).exists():
            shutil.copytree(bundle, draft / name, copy_function=shutil.copyfile)
    return name


def _read_history(folder: Path) -> list[tuple[int, Path]]:
    try:
        document = json.loads((folder / HISTORY).read_text(encoding="utf-8-sig"))
        if document["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder / HISTORY} has format {document['format_version']}. Upgrade ganba.")
        return [(int(entry["version"]), folder / Path(entry["bundle"]).name) for entry in document["history"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The registry has no production, and its copy in {folder} is missing or damaged. "
            f"Run `dvc pull {POINTER}` and then this again, or delete {POINTER} to start afresh."
        ) from error
