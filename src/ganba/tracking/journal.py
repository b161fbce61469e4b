"""A list in the MLflow store that can only be appended to, by one writer at a time.

MLflow has no transactions, but a run's parameter can be written only once. Entry N is the parameter N of one run, so of
two writers who have read the same entries, exactly one can add the next, on SQLite and on a server alike.
"""

import json
import uuid
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException

Entry = dict[str, Any]


class Journal:
    """`name` is that of an experiment which holds nothing else."""

    def __init__(self, client: MlflowClient, name: str) -> None:
        self._client, self._name = client, name

    def read(self) -> list[Entry]:
        run = self._find()
        return [json.loads(run.data.params[key]) for key in sorted(run.data.params)] if run else []

    def append(self, position: int, entry: Entry) -> bool:
        """False if another writer has taken the position."""
        # MLflow lets two writers of the same text both succeed.
        entry = entry | {"writer": uuid.uuid4().hex}
        try:
            self._client.log_param(self._open(), f"{position:06}", json.dumps(entry), synchronous=True)
        except MlflowException:
            if not (taken := self.read()[position:]):
                raise
            return taken[0] == entry
        return True

    def _find(self) -> Run | None:
        if (experiment := self._client.get_experiment_by_name(self._name)) is None:
            return None
        runs = self._client.search_runs([experiment.experiment_id], "", ViewType.ALL, 1, ["start_time ASC"])
        # A search reads a run's parts in several queries.
        return self._client.get_run(runs[0].info.run_id) if runs else None

    def _open(self) -> str:
        """The run, made if need be, or brought back if someone tidied it away."""
        if (experiment := self._client.get_experiment_by_name(self._name)) is None:
            self._create()
            return self._open()
        if experiment.lifecycle_stage == "deleted":
            self._client.restore_experiment(experiment.experiment_id)
        run = self._find() or self._new_run(experiment.experiment_id)
        if run.info.lifecycle_stage == "deleted":
            self._client.restore_run(run.info.run_id)
        return run.info.run_id

    def _create(self) -> None:
        """Under another name first. Names are unique, so of two new journals only one can take the real one."""
        draft = self._client.create_experiment(f"{self._name}-draft-{uuid.uuid4().hex}")
        self._new_run(draft)
        try:
            self._client.rename_experiment(draft, self._name)
        except MlflowException:
            if self._client.get_experiment_by_name(self._name) is None:
                raise
            self._client.delete_experiment(draft)

    def _new_run(self, experiment_id: str) -> Run:
        run = self._client.create_run(experiment_id, run_name="journal")
        self._client.set_terminated(run.info.run_id)
        return run
