"""An Optuna study whose trials are nested MLflow runs. Several processes share it through a journal file."""

import json
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from ganba.tracking.runs import Run, Tracker
from ganba.training.processes import Processes

RANDOM_TRIALS = 4

# Tells the study a step's value, and raises if the trial is not worth finishing.
Report = Callable[[int, float], None]


@dataclass(frozen=True)
class Space:
    """Log-uniform ranges. `first` is always tried, and wins a tie."""

    name: str
    metric: str
    maximise: bool
    ranges: Mapping[str, tuple[float, float]]
    first: Mapping[str, float]


@dataclass(frozen=True)
class TrialRecord:
    values: dict[str, float]
    score: float
    pruned: bool
    worker: int


@dataclass(frozen=True)
class Study:
    name: str
    metric: str
    best: dict[str, float]
    trials: list[TrialRecord]
    importances: dict[str, float]

    def save(self, folder: Path) -> None:
        (folder / f"{self.name}.study.json").write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")


def search(
    space: Space,
    objective: Callable[[Mapping[str, float], Run, Report], float],
    trials: int,
    seed: int,
    tracker: Tracker,
    tags: Mapping[str, str],
    journal: Path,
    processes: Processes,
) -> Study:
    """Every process runs its share of the trials, and all return the finished study."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    ranges = {
        name: (min(low, space.first[name]), max(high, space.first[name])) for name, (low, high) in space.ranges.items()
    }
    # The first trial must lie in a log-uniform range, which cannot reach zero.
    ranges = {name: (low or space.ranges[name][0], high) for name, (low, high) in ranges.items()}

    def open_study() -> optuna.Study:
        return optuna.create_study(
            study_name=space.name,
            storage=JournalStorage(JournalFileBackend(str(journal))),
            direction="maximize" if space.maximise else "minimize",
            sampler=optuna.samplers.TPESampler(
                n_startup_trials=RANDOM_TRIALS, seed=(seed * 1000 + processes.rank) % 2**32
            ),
            pruner=optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=2),
            load_if_exists=True,
        )

    def run_trial(trial: optuna.Trial) -> float:
        values = {name: trial.suggest_float(name, low, high, log=True) for name, (low, high) in ranges.items()}
        trial.set_user_attr("worker", processes.rank)

        def report(step: int, value: float) -> None:
            trial.report(value, step)
            if trial.should_prune():
                raise optuna.TrialPruned

        name, parent = f"trial_{space.name}_{trial.number}", trial.study.user_attrs["run"]
        with tracker.run(name, {**tags, "stage": "trial"}, values, parent) as run:
            try:
                score = objective(values, run, report)
            except optuna.TrialPruned:
                run.tag("pruned", "true")
            else:
                run.log(0, {f"best_{space.metric}": score})
                return score
        raise optuna.TrialPruned

    def work() -> Study:
        processes.wait()
        study = open_study()
        study.optimize(run_trial, n_trials=len(range(processes.rank, trials, processes.count)))
        processes.wait()
        return _summary(space, open_study())

    if not processes.is_first:
        return work()
    with tracker.run(f"search_{space.name}", {**tags, "stage": "search"}, {"trials": trials, **ranges}) as run:
        journal.parent.mkdir(parents=True, exist_ok=True)
        for stale in journal.parent.glob(f"{journal.name}*"):
            stale.unlink()
        study = open_study()
        study.set_user_attr("run", run.id)
        study.enqueue_trial({name: max(value, ranges[name][0]) for name, value in space.first.items()})
        summary = work()
        for number, trial in enumerate(summary.trials):
            run.log(number, {f"trial_{space.metric}": trial.score})
        # The UI shows a metric's last value.
        run.log(0, {space.metric: next(trial.score for trial in summary.trials if trial.values == summary.best)})
        run.log(0, {f"best_{name}": value for name, value in summary.best.items()})
        return summary


def _summary(space: Space, study: optuna.Study) -> Study:
    finished = study.get_trials(states=[TrialState.COMPLETE, TrialState.PRUNED])
    trials = [
        TrialRecord(trial.params, trial.value or 0.0, trial.state == TrialState.PRUNED, trial.user_attrs["worker"])
        for trial in finished
    ]
    complete = [trial for trial in trials if not trial.pruned]
    best = max(complete, key=lambda trial: trial.score if space.maximise else -trial.score)
    importances = {}
    if len(space.ranges) > 1 and len({trial.score for trial in complete}) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
            importances = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return Study(space.name, space.metric, best.values, trials, importances)
