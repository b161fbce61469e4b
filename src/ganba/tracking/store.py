"""Where a workspace's MLflow runs and models live."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ganba.tracking.relocation import follow_move

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
MODEL_NAME = "ganba-pad"
CANDIDATE, PRODUCTION = "candidate", "production"


def store_root(root: Path) -> Path:
    """DVC runs a queued experiment in a copy below `.dvc`, and then deletes it. Its runs belong to the workspace."""
    return next((folder.parent for folder in root.parents if folder.name == ".dvc"), root)


def tracking_uri(root: Path) -> str:
    """The store's address. Every use of the store starts here, so this is where a moved workspace is noticed."""
    root = store_root(root)
    follow_move(root / DATABASE, root / ARTIFACTS)
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{root / DATABASE}"


def is_embedded(root: Path) -> bool:
    return tracking_uri(root) == f"sqlite:///{store_root(root) / DATABASE}"


def connect(root: Path) -> "MlflowClient":
    """Point MLflow at this workspace's store, or at the server that the environment names."""
    import mlflow

    for chatty in ("mlflow", "alembic"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    uri = tracking_uri(root)
    mlflow.set_tracking_uri(uri)
    return mlflow.MlflowClient(uri)
