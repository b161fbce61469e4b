"""Bundles into the MLflow model registry, and back out of it."""

import atexit
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from ganba.errors import InputError
from ganba.runtime.manifest import MANIFEST, Manifest
from ganba.tracking.pyfunc import save_pyfunc
from ganba.tracking.store import DATABASE, MODEL_NAME, connect, tracking_uri

CANDIDATE = "candidate"
_MODEL_FOLDER = "model"
_ADDRESS = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[\w-]+)|/(?P<version>\d{1,9}))")


def register_bundle(client: MlflowClient, run_id: str, bundle: Path, description: str, tags: Mapping[str, str]) -> int:
    """Log the bundle as the run's model, and return its new version, which gets the alias `candidate`."""
    Manifest.load(bundle).read_files(bundle)
    with tempfile.TemporaryDirectory() as scratch:
        save_pyfunc(bundle, Path(scratch) / _MODEL_FOLDER)
        client.log_artifacts(run_id, str(Path(scratch) / _MODEL_FOLDER), _MODEL_FOLDER)
    if not client.search_registered_models(f"name = '{MODEL_NAME}'"):
        client.create_registered_model(MODEL_NAME, description="A spoofing detector in tandem with a speaker verifier.")
    # By run and not by path, so that the version follows the run's artifacts if they move.
    source = f"runs:/{run_id}/{_MODEL_FOLDER}"
    created = client.create_model_version(MODEL_NAME, source, run_id, dict(tags), description=description)
    client.set_registered_model_alias(MODEL_NAME, CANDIDATE, created.version)
    return int(created.version)


def fetch_bundle(address: str, root: Path) -> Path:
    """A copy of the bundle at `models:/NAME@ALIAS` or `models:/NAME/VERSION`. It lasts as long as the process."""
    parts = _ADDRESS.fullmatch(address)
    if parts is None:
        raise InputError(
            f"{address} is not a registry address. Write models:/{MODEL_NAME}@production or models:/{MODEL_NAME}/3."
        )
    if tracking_uri(root) == f"sqlite:///{root / DATABASE}" and not (root / DATABASE).is_file():
        raise InputError(
            f"{root} has no {DATABASE} to find {address} in. Go to a workspace, or set MLFLOW_TRACKING_URI."
        )
    scratch = tempfile.mkdtemp(prefix="ganba-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    try:
        client = connect(root)
        if parts["alias"]:
            found = client.get_model_version_by_alias(parts["name"], parts["alias"])
        else:
            found = client.get_model_version(parts["name"], parts["version"])
        model = Path(mlflow.artifacts.download_artifacts(f"models:/{found.name}/{found.version}", dst_path=scratch))
    except (MlflowException, OSError) as error:
        raise InputError(
            f"Cannot fetch {address}: {str(error).rstrip('.')}. `ganba ui` lists the versions and their aliases."
        ) from error
    manifest = next(model.glob(f"artifacts/*/{MANIFEST}"), None)
    if manifest is None:
        raise InputError(f"{address} holds no bundle. Choose a version that the pipeline registered.")
    return manifest.parent
