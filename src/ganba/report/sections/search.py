"""What the Optuna studies tried, and what mattered."""

from ganba.defences import DEFENCES
from ganba.report import names
from ganba.report.blocks import Blocks, Picture, Table
from ganba.report.cells import MISSING
from ganba.report.charts import search_chart
from ganba.report.evidence import Evidence, Search


def search(evidence: Evidence) -> Blocks:
    yield Table(
        "Winners and parameter importances",
        ["Search", "Parameter", "Seed", "Trials", "Pruned", "Winner", "Importance"],
        [_row(study, parameter) for study in evidence.searches for parameter in study.best],
        2,
        "Searches use the dev split only. An attack's search maximises the spoofs accepted, and a defence's minimises "
        "its worst PAD EER. Importance is the fANOVA share of the variance: it needs two parameters and trials that "
        "differ, and is rough with few trials.",
    )
    for name in dict.fromkeys(study.name for study in evidence.searches):
        studies = [study for study in evidence.searches if study.name == name]
        yield Picture(f"search-{name}", f"{_title(name)}: every trial, in order and by value.", search_chart(studies))


def _title(name: str) -> str:
    is_defence = name in DEFENCES and DEFENCES[name].gradient_attack
    return names.defence(name) if is_defence else f"{names.attack(name)} attack"


def _row(study: Search, parameter: str) -> list[str]:
    counts = study.seed, len(study.trials), sum(trial.pruned for trial in study.trials)
    importance = f"{study.importances[parameter]:.2f}" if parameter in study.importances else MISSING
    return [
        _title(study.name),
        names.parameter(parameter),
        *map(str, counts),
        f"{study.best[parameter]:.4g}",
        importance,
    ]
