"""Whether logged decisions have moved from a reference.

New speakers always differ a little from dev's, and enough traffic would make any difference significant. So a measure
must move further than chance allows, and also further than new speakers move it.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ganba.errors import InputError
from ganba.runtime.decision_log import Decision
from ganba.runtime.manifest import Manifest
from ganba.runtime.reference import Sample, samples_of

FEWEST_DECISIONS = 30
LEAST_DISTANCE = 0.5
# The Kolmogorov-Smirnov distance that chance passes once in 10,000 times, in units of its scale.
CHANCE_DISTANCE = 2.23
LEAST_RISE = {"pad": 0.05, "asv": 0.15}
CHANCE_DEVIATIONS = 3.0


@dataclass(frozen=True)
class Finding:
    """`reference` and `logged` are medians, or percentages of rejects. It has drifted if `change` exceeds `limit`."""

    measure: str
    reference: float
    logged: float
    change: float
    limit: float
    drifted: bool


@dataclass(frozen=True)
class Window:
    start: str
    end: str
    decisions: int
    drifted: bool
    findings: list[Finding]


def find_drift(
    decisions: Iterable[Decision], reference: Mapping[str, Sample], manifest: Manifest, size: int
) -> list[Window]:
    """A window at a time, so that a short wave is not lost in a long log."""
    windows = []
    for window in _windows(decisions, size):
        logged = {name: sample for name, sample in samples_of(window).items() if sample.count >= FEWEST_DECISIONS}
        findings = [
            *_rejects(logged, reference, manifest),
            *(_shift(name, sample, reference[name]) for name, sample in logged.items() if name in reference),
        ]
        drifted = any(finding.drifted for finding in findings)
        windows.append(Window(window[0]["time"], window[-1]["time"], len(window), drifted, findings))
    if not all(window.findings for window in windows):
        raise InputError("The bundle holds nothing of dev to compare with. Give a log of good traffic as --baseline.")
    return windows


def _windows(decisions: Iterable[Decision], size: int) -> Iterator[Sequence[Decision]]:
    """The last one overlaps the one before it, so as to be as large."""
    latest: deque[Decision] = deque(maxlen=size)
    count = 0
    for count, decision in enumerate(decisions, 1):
        latest.append(decision)
        if count % size == 0:
            yield latest
    if count % size:
        yield latest


def _rejects(logged: Mapping[str, Sample], reference: Mapping[str, Sample], manifest: Manifest) -> Iterator[Finding]:
    thresholds = {"pad": manifest.pad_threshold, "asv": manifest.asv_threshold}
    # A bundle without dev's scores still has this rate.
    usual = {"pad": dev["miss_pad"] / 100} if "miss_pad" in (dev := manifest.about.get("dev", {})) else {}
    for system, threshold in thresholds.items():
        if sample := reference.get(f"{system}_score"):
            usual[system] = sample.share_below(threshold)
        if system in usual and (sample := logged.get(f"{system}_score")):
            allowed = min(1.0, usual[system] + LEAST_RISE[system])
            limit = LEAST_RISE[system] + CHANCE_DEVIATIONS * math.sqrt(allowed * (1 - allowed) / sample.count)
            before, now = 100 * usual[system], 100 * sample.share_below(threshold)
            yield Finding(f"{system}_rejects", before, now, now - before, 100 * limit, now - before > 100 * limit)


def _shift(name: str, logged: Sample, reference: Sample) -> Finding:
    points = np.concatenate([logged.values, reference.values])
    now, before = (np.searchsorted(one.values, points, "right") / len(one.values) for one in (logged, reference))
    distance = float(np.abs(now - before).max())
    limit = max(LEAST_DISTANCE, CHANCE_DISTANCE * math.sqrt(1 / logged.count + 1 / reference.count))
    medians = float(np.median(reference.values)), float(np.median(logged.values))
    return Finding(name, *medians, distance, limit, distance > limit)
