"""The alias `production`, and the record of which versions held it."""

import getpass
import json
from datetime import UTC, datetime

from mlflow import MlflowClient
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from ganba.errors import InputError
from ganba.tracking.store import MODEL_NAME

PRODUCTION = "production"
HISTORY_TAG = "production_history"


def aliased(client: MlflowClient, alias: str) -> int | None:
    version = _model(client).aliases.get(alias)
    return None if version is None else int(version)


def history(client: MlflowClient) -> list[int]:
    """The versions in production, oldest first. After a promotion by hand, only the current one is known."""
    current = aliased(client, PRODUCTION)
    if current is None:
        return []
    return [current] if was_set_by_hand(client) else _recorded(client)


def was_set_by_hand(client: MlflowClient) -> bool:
    return _recorded(client)[-1:] != [aliased(client, PRODUCTION)]


def move_production(client: MlflowClient, versions: list[int], why: str) -> None:
    """Put the last of `versions` in production, and keep the rest as what a rollback returns to."""
    version, now = str(versions[-1]), datetime.now(UTC).strftime("%Y-%m-%dT%H%M%S.%fZ")
    # The record goes first, so that no move is without one.
    client.set_model_version_tag(MODEL_NAME, version, f"production_{now}", f"{why} ({getpass.getuser()})")
    client.set_registered_model_alias(MODEL_NAME, PRODUCTION, version)
    client.set_registered_model_tag(MODEL_NAME, HISTORY_TAG, json.dumps(versions))


def _recorded(client: MlflowClient) -> list[int]:
    return json.loads(_model(client).tags.get(HISTORY_TAG, "[]"))


def _model(client: MlflowClient) -> RegisteredModel:
    try:
        return client.get_registered_model(MODEL_NAME)
    except MlflowException as error:
        fix = "Run `dvc repro`, and if that does nothing, `dvc repro --force --single-item register`."
        raise InputError(f"The registry has no {MODEL_NAME} ({error}). {fix}") from error
