"""The registered model. MLflow stores this file and runs it to load the model."""

import json
import sys
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from ganba.errors import InputError
from ganba.runtime.service import Row, Service


class BadRequestError(MlflowException):
    def serialize_as_json(self) -> str:
        # Not `message`, into which MLflow's server pastes the request.
        return json.dumps({"error_code": self.error_code, "message": str(self)})


class VoiceModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        if arrow := sys.modules.get("pyarrow"):
            # pandas keeps a request's text there, and Arrow's own allocator never gives a thread's memory back.
            arrow.set_memory_pool(arrow.system_memory_pool())
        self.service = Service(context.artifacts["bundle"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            answers = self.service.answer(_rows(model_input), (params or {}).get("task", "auto"))
        except InputError as error:
            raise BadRequestError.invalid_parameter_value(str(error)) from None
        # As objects, so that a missing score stays null and does not become NaN.
        return pd.DataFrame(answers, dtype=object)


def _rows(table: Any) -> list[Row]:
    """The server gives `dataframe_records` as a frame, and `inputs` as columns or rows of NumPy arrays."""
    try:
        if isinstance(table, dict):
            table = {name: np.atleast_1d(np.array(column, object)) for name, column in table.items()}
        frame = pd.DataFrame(table)
    except (ValueError, TypeError) as error:
        raise InputError("The request is not a table. Send dataframe_records, each with an audio.") from error
    if frame.columns.has_duplicates:
        raise InputError("The request has two columns of one name. Send each once.")
    return [{name: _plain(cell) for name, cell in row.items()} for row in frame.to_dict("records")]


def _plain(cell: object) -> object:
    return cell.tolist() if isinstance(cell, np.ndarray) else cell


set_model(VoiceModel())
