"""The files for programs: the results as CSV, and what `dvc metrics` and `dvc plots` read."""

import csv
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from ganba.evaluation.results import NONE, SEARCHED, Labels, Result
from ganba.report.evidence import AUDIT_DEV, UNATTACKED, Evidence
from ganba.report.outcomes import Measure, Outcome

Row = Mapping[str, object]

LABEL_COLUMNS = ("scenario", "pad", "asv", "threat", "attack", "epsilon", "defence")
MAIN_FIGURES = ("eer_pad", "eer_asv", "eer_asv_spoof", "eer_joint", "min_tdcf_2019", "min_tdcf_2021")
MORE_LABELS = ("student", "setting", "defence_setting")
HEADLINE_FIGURES = ("eer_pad", "eer_joint", "min_tdcf_2019", "false_accept_tandem")


def write_data_files(evidence: Evidence, folder: Path) -> None:
    results = [
        {**_labels(evidence, record.result.labels), "seed": record.seed, **_figures(record.result)}
        for record in evidence.records
        if record.origin != AUDIT_DEV
    ]
    _write_csv(folder / "results.csv", [*LABEL_COLUMNS, *MAIN_FIGURES, *MORE_LABELS, "seed"], results)
    if len(evidence.params.seeds) > 1:
        summaries = [_summary(evidence, outcome) for outcome in evidence.outcomes if outcome.origin != AUDIT_DEV]
        _write_csv(folder / "summary.csv", [*LABEL_COLUMNS, *MORE_LABELS, "seeds"], summaries)
    (folder / "metrics.json").write_text(json.dumps(_metrics(evidence), indent=1, allow_nan=False), encoding="utf-8")
    (folder / "plots").mkdir()
    _write_csv(folder / "plots" / "det.csv", ["system", "false_accept", "miss"], _det_points(evidence))
    _write_csv(folder / "plots" / "sweep.csv", ["attack", "epsilon", "eer_pad", "eer_joint"], _sweep_points(evidence))


def _labels(evidence: Evidence, labels: Labels) -> Row:
    return {"scenario": evidence.params.scenario, **asdict(labels)}


def _figures(result: Result) -> dict[str, float]:
    return result.figures | {f"eer_method_{method}": value for method, value in result.eer_by_method.items()}


def _summary(evidence: Evidence, outcome: Outcome) -> Row:
    by_seed = [_figures(result) for result in outcome.results]
    row = {**_labels(evidence, outcome.labels), "seeds": len(by_seed)}
    for name in dict.fromkeys([*MAIN_FIGURES, *(name for figures in by_seed for name in figures)]):
        if measure := Measure.of(figures.get(name) for figures in by_seed):
            row |= {f"{name}_mean": measure.mean, f"{name}_std": measure.spread}
    return row


def _metrics(evidence: Evidence) -> dict[str, dict[str, dict[str, float]]]:
    metrics: dict[str, dict[str, dict[str, float]]] = {}
    for outcome in evidence.headline:
        system = "undefended" if outcome.labels.defence == NONE else f"hardened-{outcome.labels.defence}"
        figures = {name: round(measure.mean, 4) for name in HEADLINE_FIGURES if (measure := outcome.measure(name))}
        attack = UNATTACKED if outcome.labels.attack == NONE else outcome.labels.attack
        metrics.setdefault(system, {})[f"{attack}-{SEARCHED}" if outcome.labels.setting == SEARCHED else attack] = (
            figures
        )
    return metrics


def _det_points(evidence: Evidence) -> list[Row]:
    """In percent, from the first seed."""
    return [
        {"system": outcome.labels.name, "false_accept": 100 * false_accept, "miss": 100 * miss}
        for outcome in evidence.headline
        for _, miss, false_accept in outcome.results[0].det
    ]


def _sweep_points(evidence: Evidence) -> list[Row]:
    """The unattacked system is the point at ε = 0, so there is always a row."""
    swept = [*evidence.sweep("fgsm"), *evidence.sweep("pgd")]
    return [
        {"attack": outcome.labels.attack, "epsilon": outcome.labels.epsilon or 0.0}
        | {name: outcome.mean(name) for name in ("eer_pad", "eer_joint")}
        for outcome in (evidence.main(UNATTACKED), *swept)
        if outcome
    ]


def _write_csv(path: Path, first_columns: Iterable[str], rows: Sequence[Row]) -> None:
    columns = list(dict.fromkeys([*first_columns, *(name for row in rows for name in row)]))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.10g}" if math.isfinite(value) else ""
    # A spreadsheet would run text that starts like a formula.
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
