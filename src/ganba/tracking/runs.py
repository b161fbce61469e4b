"""MLflow runs. Every one carries the commit and the data hash, and ends with its true status."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException

from ganba.tracking.store import ARTIFACTS, connect, store_root

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAD_WEIGHTS_TAG, ASV_WEIGHTS_TAG = "pad_weights", "asv_weights"


class Run:
    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self.client, self.id = client, run_id

    def log(self, step: int, values: Mapping[str, float]) -> None:
        now = int(time.time() * 1000)
        metrics = [Metric(name, value, now, step) for name, value in values.items() if not math.isnan(value)]
        self.client.log_batch(self.id, metrics=metrics)

    def tag(self, name: str, value: str) -> None:
        self.client.set_tag(self.id, name, value)

    def figure(self, name: str, figure: "Figure") -> None:
        self.client.log_figure(self.id, figure, f"{name}.png")

    def file(self, path: Path) -> None:
        self.client.log_artifact(self.id, str(path))


class Tracker:
    """`open_runs` is a folder of this stage's own, where it notes the runs that a kill would leave open."""

    def __init__(self, root: Path, experiment: str, tags: Mapping[str, str], open_runs: Path) -> None:
        self.client, self.tags, self.open_runs = connect(root), tags, open_runs
        found = self.client.get_experiment_by_name(experiment)
        if found is None:
            is_server = self.client.tracking_uri.startswith(("http", "databricks"))
            location = None if is_server else (store_root(root) / ARTIFACTS).as_uri()
            self.experiment_id = self.client.create_experiment(experiment, location)
        else:
            self.experiment_id = found.experiment_id
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
        open_runs.mkdir(parents=True, exist_ok=True)
        for note in open_runs.iterdir():
            # The run may have been deleted since, or belong to another store.
            with suppress(MlflowException):
                self.client.set_terminated(note.name, "KILLED")
            note.unlink()

    @contextmanager
    def run(
        self, name: str, tags: Mapping[str, str], params: Mapping[str, object], parent: str | None = None
    ) -> Iterator[Run]:
        tags = {**self.tags, **tags} | ({"mlflow.parentRunId": parent} if parent else {})
        run = Run(self.client, self.client.create_run(self.experiment_id, tags=tags, run_name=name).info.run_id)
        (self.open_runs / run.id).touch()
        status = "FAILED"
        try:
            self.client.log_batch(run.id, params=[Param(key, str(value)) for key, value in params.items()])
            yield run
            status = "FINISHED"
        except KeyboardInterrupt:
            status = "KILLED"
            raise
        except Exception as error:
            run.tag("error", str(error)[:1000])
            raise
        finally:
            self.client.set_terminated(run.id, status)
            (self.open_runs / run.id).unlink(missing_ok=True)
