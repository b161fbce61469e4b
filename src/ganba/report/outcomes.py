"""Results of the same system and attack, gathered over seeds."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import fmean, stdev

from ganba.evaluation.results import SEARCHED, Labels, Result


@dataclass(frozen=True)
class Record:
    """`origin` is the kind of stage that made it: unattacked, white-box, black-box, a study's name or audit-SPLIT."""

    seed: int
    origin: str
    result: Result


@dataclass(frozen=True)
class Measure:
    """A mean over seeds. `spread` is their sample standard deviation, and needs two of them."""

    mean: float
    spread: float | None = None

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Measure | None":
        known = [value for value in values if value is not None and math.isfinite(value)]
        return cls(fmean(known), stdev(known) if len(known) > 1 else None) if known else None


@dataclass(frozen=True)
class Outcome:
    origin: str
    labels: Labels
    results: tuple[Result, ...]

    def measure(self, figure: str) -> Measure | None:
        return Measure.of(result.figures.get(figure) for result in self.results)

    def mean(self, figure: str) -> float:
        """NaN where the figure is missing, which a plot leaves as a gap."""
        measure = self.measure(figure)
        return measure.mean if measure else math.nan

    def interval(self, figure: str) -> tuple[float, float]:
        """From the lowest to the highest bootstrap bound of any seed."""
        bounds = [
            result.figures.get(name, math.nan)
            for result in self.results
            for name in (f"{figure}_low", f"{figure}_high")
        ]
        return (min(bounds), max(bounds)) if all(map(math.isfinite, bounds)) else (math.nan, math.nan)


@dataclass(frozen=True)
class Outcomes:
    items: tuple[Outcome, ...]

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Outcomes":
        groups: dict[tuple[str, Labels, int], list[Result]] = {}
        repeats: Counter[tuple[int, str, Labels]] = Counter()
        for record in records:
            labels = record.result.labels
            # Each seed's search finds its own ε, and those are still repeats of one experiment.
            key = replace(labels, epsilon=None) if labels.setting == SEARCHED else labels
            # Two results of one seed are never averaged, even under the same labels.
            repeats[record.seed, record.origin, key] += 1
            groups.setdefault((record.origin, key, repeats[record.seed, record.origin, key]), []).append(record.result)
        return cls(
            tuple(
                Outcome(origin, results[0].labels if len({r.labels for r in results}) == 1 else key, tuple(results))
                for (origin, key, _), results in groups.items()
            )
        )

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def where(self, *origins: str, **labels: object) -> "Outcomes":
        """Those from any of `origins`, or from all if none is named, that have these labels."""
        return Outcomes(
            tuple(
                item
                for item in self.items
                if (not origins or item.origin in origins)
                and all(getattr(item.labels, name) == value for name, value in labels.items())
            )
        )

    def first(self, *origins: str, **labels: object) -> Outcome | None:
        return next(iter(self.where(*origins, **labels)), None)
