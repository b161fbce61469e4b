"""The gate's limits, and where an exported model stands against them by its pipeline's own audit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ganba.pipeline.params import GateParams

Figures = Mapping[str, float]
# In a bundle's `about`: for each band that was audited, dev's `plain` and `worst` figures and the `worst_attack`.
STANDING_KEY = "standing"


@dataclass(frozen=True)
class Limit:
    """On a rate of the tandem's. `fallback` stands in for `figure`; with neither, dev has nothing to measure it on."""

    title: str
    parameter: str
    figure: str
    fallback: str = ""

    def of(self, figures: Figures) -> float | None:
        return figures.get(self.figure, figures.get(self.fallback))


MISSES = Limit("dev misses", "most_misses", "miss_tandem")
UNKNOWN = Limit("dev accepts of unknown methods", "most_unknown_accepts", "false_accept_tandem_unseen")
WORST = Limit("worst-case dev false accepts", "most_false_accepts", "false_accept_tandem_seen", "false_accept_tandem")
WORDS = {
    MISSES: "Genuine users rejected",
    UNKNOWN: "Spoofs of unknown methods accepted",
    WORST: "Spoofs of known methods accepted, worst attack",
}


@dataclass(frozen=True)
class Standing:
    what: str
    band: str
    rate: float
    limit: float

    @property
    def verdict(self) -> str:
        return "within" if self.rate <= self.limit else "OVER"


def standings(about: Mapping[str, Any], gate: GateParams) -> Iterator[Standing]:
    for limit, words in WORDS.items():
        for band, found in about.get(STANDING_KEY, {}).items():
            if (rate := limit.of(found["worst" if limit is WORST else "plain"])) is not None:
                yield Standing(words, band, rate, getattr(gate, limit.parameter))


def worst_attack(about: Mapping[str, Any]) -> str:
    """The single attack that got the most spoofs accepted, in the band where the worst case is worst."""
    band, found = max(about[STANDING_KEY].items(), key=lambda item: WORST.of(item[1]["worst"]) or 0)
    return f"{found['worst_attack']}, in the {band} band"
