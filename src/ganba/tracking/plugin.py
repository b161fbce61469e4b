"""MLflow imports this as it starts, which is the only moment before `mlflow run` sends telemetry and picks a store.

Importing the package turns the telemetry off.
"""

import os
import sys
from pathlib import Path

from mlflow.tracking.context.abstract_context import RunContextProvider

from ganba.tracking.store import tracking_uri


class Plugin(RunContextProvider):
    """It adds no tags. MLflow only loads plugins that have a kind."""

    def __init__(self) -> None:
        if sys.argv[1:2] == ["run"] and "mlflow" in Path(sys.argv[0]).parts[-2:]:
            for folder in (Path(argument).resolve() for argument in sys.argv[2:]):
                if all(os.path.exists(folder / name) for name in ("MLproject", "stage.sh")):  # noqa: PTH110 (never raises)
                    os.environ["MLFLOW_TRACKING_URI"] = tracking_uri(folder)

    def in_context(self) -> bool:
        return False

    def tags(self) -> dict[str, str]:
        return {}
