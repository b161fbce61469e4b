"""The registered model. MLflow stores this file and runs it to load the model."""

from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from ganba.errors import InputError
from ganba.runtime.service import Service


class VoiceModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.service = Service(context.artifacts["bundle"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            answers = self.service.answer(model_input.to_dict("records"), (params or {}).get("task", "auto"))
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        # As objects, so that a missing score stays null and does not become NaN.
        return pd.DataFrame(answers, dtype=object)


set_model(VoiceModel())
