"""Bundles out of the MLflow model registry."""

import atexit
import re
import shutil
import tempfile
from pathlib import Path

import mlflow.artifacts
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from ganba.errors import InputError
from ganba.runtime.manifest import MANIFEST, Manifest
from ganba.tracking.store import DATABASE, MODEL_NAME, connect, is_embedded

_ADDRESS = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[\w-]+)|/(?P<version>\d{1,9}))")


class LostBundleError(InputError):
    """The registry knows the version, but its files are missing or damaged."""


def fetch_bundle(address: str, root: Path) -> Path:
    """A copy of the bundle at `models:/NAME@ALIAS` or `models:/NAME/VERSION`. It lasts as long as the process."""
    return download_bundle(find_version(open_registry(address, root), address))


def open_registry(address: str, root: Path) -> MlflowClient:
    """A client for the store that holds `address`. It never makes a new, empty one."""
    _parse(address)
    if is_embedded(root) and not (root / DATABASE).is_file():
        raise InputError(
            f"{root} has no {DATABASE} to find {address} in. "
            "Go to a workspace and run `dvc repro`, or set MLFLOW_TRACKING_URI."
        )
    try:
        return connect(root)
    except MlflowException as error:
        raise _not_found(address, error) from error


def find_version(client: MlflowClient, address: str) -> ModelVersion:
    parts = _parse(address)
    try:
        if parts["alias"]:
            return client.get_model_version_by_alias(parts["name"], parts["alias"])
        return client.get_model_version(parts["name"], parts["version"])
    except MlflowException as error:
        raise _not_found(address, error) from error


def numbered(client: MlflowClient, number: int) -> ModelVersion:
    return find_version(client, f"models:/{MODEL_NAME}/{number}")


def download_bundle(version: ModelVersion, folder: Path | None = None) -> Path:
    """The version's bundle, checked whole, somewhere below `folder`. By default it lasts as long as the process."""
    if folder is None:
        folder = Path(tempfile.mkdtemp(prefix="ganba-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    lost = f"The files of version {version.version} of {version.name} are missing or damaged"
    # Not the model's code, which is never needed here and is hundreds of files.
    address = f"models:/{version.name}/{version.version}/artifacts"
    try:
        artifacts = Path(mlflow.artifacts.download_artifacts(address, dst_path=str(folder)))
    except (MlflowException, OSError) as error:
        raise LostBundleError(f"{lost} ({str(error).rstrip('.')}).") from error
    manifest = next(artifacts.glob(f"*/{MANIFEST}"), None)
    if manifest is None:
        raise LostBundleError(f"{lost}: it holds no bundle.")
    try:
        Manifest.load_checked(manifest.parent)
    except InputError as error:
        raise LostBundleError(f"{lost}: {str(error).replace(f'{manifest.parent}/', '')}") from error
    return manifest.parent


def _parse(address: str) -> re.Match[str]:
    parts = _ADDRESS.fullmatch(address)
    if parts is None:
        raise InputError(
            f"{address} is not a registry address. Write models:/{MODEL_NAME}@production or models:/{MODEL_NAME}/3."
        )
    return parts


def _not_found(address: str, error: Exception) -> InputError:
    cause = str(error).rstrip(".")
    return InputError(f"Cannot fetch {address}: {cause}. `ganba ui` lists the versions and their aliases.")
