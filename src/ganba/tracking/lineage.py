from mlflow import MlflowClient
from mlflow.entities import Run

from ganba.runtime.manifest import Manifest


def find_lineage(client: MlflowClient, manifest: Manifest) -> dict[str, Run]:
    return {}


def describe_lineage(lineage: dict[str, Run]) -> str:
    return ""
