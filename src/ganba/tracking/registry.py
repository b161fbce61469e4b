"""Bundles into the MLflow model registry."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from ganba.runtime.manifest import Manifest
from ganba.tracking.identity import MODEL_FOLDER, identity_tags
from ganba.tracking.production import registered_model
from ganba.tracking.pyfunc import save_pyfunc
from ganba.tracking.store import CANDIDATE, MODEL_NAME
from ganba.tracking.versions import LostBundleError, download_bundle


def register_bundle(client: MlflowClient, run_id: str, bundle: Path, description: str, tags: Mapping[str, str]) -> int:
    """Log the bundle as the run's model, and return its new version."""
    manifest = Manifest.load_checked(bundle)
    with tempfile.TemporaryDirectory() as scratch:
        save_pyfunc(bundle, Path(scratch) / MODEL_FOLDER)
        client.log_artifacts(run_id, str(Path(scratch) / MODEL_FOLDER), MODEL_FOLDER)
    try:
        client.create_registered_model(MODEL_NAME, description="A spoofing detector in tandem with a speaker verifier.")
    except MlflowException:
        if registered_model(client) is None:
            raise
    # By run and not by path, so that the version follows the run's artifacts if they move.
    source, tags = f"runs:/{run_id}/{MODEL_FOLDER}", {**tags, **identity_tags(manifest)}
    return int(client.create_model_version(MODEL_NAME, source, run_id, tags, description=description).version)


def find_registered(client: MlflowClient, manifest: Manifest) -> int | None:
    """The newest version that holds this bundle whole, with the serving code that is installed now."""
    # Both values are hexadecimal digests.
    wanted = [f"name = '{MODEL_NAME}'", *(f"tags.{key} = '{value}'" for key, value in identity_tags(manifest).items())]
    for version in client.search_model_versions(" AND ".join(wanted), order_by=["version_number DESC"]):
        with suppress(LostBundleError), tempfile.TemporaryDirectory() as scratch:
            download_bundle(version, Path(scratch))
            return int(version.version)
    return None


def name_candidate(client: MlflowClient, version: int) -> None:
    client.set_registered_model_alias(MODEL_NAME, CANDIDATE, str(version))
