"""A summary's numbers, as JSON for programs and as tables for people."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ganba.metrics.cells import Key
from ganba.metrics.reading import LabelledScores
from ganba.metrics.summary import Summary

Interval = tuple[float, float]

_TITLES = {
    "eer": "EER (%)",
    "min_tdcf_2019": "min t-DCF (2019)",
    "min_tdcf_2021": "min t-DCF (2021)",
    "min_dcf": "minDCF",
    "act_dcf": "actDCF",
    "cllr": "Cllr (bits)",
    "asv_eer": "EER of the ASV alone (%)",
    "sasv_eer": "SASV-EER (%)",
    "sv_eer": "SV-EER (%)",
    "spf_eer": "SPF-EER (%)",
    "min_adcf": "min a-DCF",
    "teer": "t-EER (%)",
}


@dataclass(frozen=True)
class Intervals:
    """95 % intervals of the EERs. `unit` is what was resampled: speakers where they are known, or else trials."""

    unit: str
    pooled: Mapping[str, Interval]
    attacks: Mapping[str, Interval]


def bootstrap_intervals(summary: Summary, trials: LabelledScores, seed: int) -> Intervals:
    unit, groups = "trials", np.arange(trials.keys.size)
    if trials.speakers is not None and len(set(trials.speakers)) > 1:
        unit, groups = "speakers", np.unique(trials.speakers.astype(str), return_inverse=True)[1]
    return Intervals(
        unit,
        {name: detection.interval(groups, seed) for name, detection in summary.detections.items()},
        {name: detection.interval(groups, seed) for name, detection in summary.attacks.items()},
    )


def as_json(summary: Summary, trials: LabelledScores, intervals: Intervals | None) -> str:
    """Strict JSON: an infinite or undefined value is null."""
    result: dict[str, object] = {name: _finite(summary.values[name]) for name in _TITLES if name in summary.values}
    result["eer_by_attack"] = {name: detection.curve().eer for name, detection in summary.attacks.items()}
    if intervals is not None:
        result |= {f"{name}_interval": list(map(_finite, ends)) for name, ends in intervals.pooled.items()}
        result["eer_interval_by_attack"] = {name: list(map(_finite, ends)) for name, ends in intervals.attacks.items()}
        result["resampled"] = intervals.unit
    if trials.subsets:
        result["subsets"] = trials.subsets
    return json.dumps(result | {"trials": _counts(trials), "warnings": summary.warnings}, allow_nan=False)


def as_text(summary: Summary, trials: LabelledScores, intervals: Intervals | None) -> str:
    pooled, attacks = (intervals.pooled, intervals.attacks) if intervals else ({}, {})
    rows = [
        (title, _number(summary.values[name]), _range(pooled.get(name)))
        for name, title in _TITLES.items()
        if name in summary.values
    ]
    if summary.attacks:
        rows += [("", "", ""), ("Attack", "EER (%)", "")]
        rows += [(name, _number(one.curve().eer), _range(attacks.get(name))) for name, one in summary.attacks.items()]
    width = max(len(title) for title, _, _ in rows)
    part = f" ({', '.join(trials.subsets)})" if trials.subsets else ""
    lines = [f"Trials{part}: " + ", ".join(f"{count:,} {key}" for key, count in _counts(trials).items()), ""]
    lines += [f"{title:<{width}}  {value:>9}  {ends}".rstrip() for title, value, ends in rows]
    if intervals:
        lines += ["", f"In brackets: 95 % bootstrap intervals over {intervals.unit}."]
    return "\n".join(lines)


def _counts(trials: LabelledScores) -> dict[str, int]:
    order = (Key.BONAFIDE, Key.TARGET, Key.NONTARGET, Key.SPOOF)
    return {key.name.lower(): int((trials.keys == key).sum()) for key in order if trials.has(key)}


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _number(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.4f}"


def _range(ends: Interval | None) -> str:
    return "" if ends is None else f"[{ends[0]:.2f}, {ends[1]:.2f}]"
