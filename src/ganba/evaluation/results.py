"""One evaluated system: what it was, and how it did."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ganba.metrics.bootstrap import paired_interval

NONE = "none"
PAPER, SEARCHED = "paper", "searched"
QUICK_AUDIT, FULL_AUDIT = "audit-quick", "audit-full"
WORST_CASE = "worst-case"
# An audit's folder of one spoof under each attack, and the name of the original there.
EXAMPLES, BEFORE = "examples", "before"
# In log power, and as a share of the RMS.
REFERENCE_EPSILON, REFERENCE_BUDGET = 0.1, 0.01
PADDING, OWN_PADDING = "padding", "padding-own"
# These attacks' budgets are in decibels.
REFERENCE_DECIBELS = {"gain-pgd": 1.0, "gain-generator": 6.0, "filter": 6.0}
REFERENCE_ATTACKS = (("waveform-pgd", REFERENCE_BUDGET), *REFERENCE_DECIBELS.items(), (PADDING, None))
# The paper's attacks, which hand the PAD a spectrogram that no audio has.
ON_SPECTROGRAMS = ("pgd", "fgsm", "generator")
UNBOUNDED = "unbounded"
# Waveform PGD at the least budget that gets half of the spoofs past the PAD.
HALF_PASS = "half-pass"


def step_name(attack: str, budget: float | None) -> str:
    """For files and MLflow's metrics."""
    return attack if budget is None else f"{attack}_{budget:g}"


def counts_in_worst_case(attack: str, budget: float | None) -> bool:
    """Whether an attack of the audit's is audio, of the attacker's own making, within a reference budget."""
    if attack.removesuffix("-audio") in (*ON_SPECTROGRAMS, UNBOUNDED, HALF_PASS, OWN_PADDING):
        return False
    return budget is None or budget <= REFERENCE_DECIBELS.get(attack, REFERENCE_BUDGET)


@dataclass(frozen=True)
class Labels:
    """`setting` and `defence_setting` tell the values in `params.yaml` (the paper's) from the search's winners."""

    pad: str
    asv: str
    threat: str = NONE
    attack: str = NONE
    epsilon: float | None = None
    defence: str = NONE
    student: str = NONE
    setting: str = PAPER
    defence_setting: str = PAPER
    # Empty for the corpus as it is.
    band: str = ""

    @property
    def name(self) -> str:
        """Short and unique: a file's name."""
        parts = [] if self.attack == NONE else [self.attack]
        parts += [] if self.epsilon is None else [f"eps{self.epsilon:g}"]
        parts += [] if self.setting == PAPER else [self.setting]
        parts += [] if self.student == NONE else ["from", self.student]
        parts += ["vs"] if parts else []
        parts += [self.pad, self.asv]
        parts += [] if self.defence == NONE else ["hardened", self.defence]
        parts += [] if self.defence_setting == PAPER else [self.defence_setting]
        return "_".join([*parts, self.band] if self.band else parts)

    @property
    def run_name(self) -> str:
        """The UI cuts long names short, so the defence comes first."""
        return self.name if self.defence == NONE else f"{self.defence}_{replace(self, defence=NONE).name}"

    def tags(self) -> dict[str, str]:
        return {name: str(value) for name, value in asdict(self).items() if value not in (None, "")}


@dataclass(frozen=True)
class Result:
    """Rates are in percent. `det` is a thinned curve of (threshold, miss, false accept), the last two as fractions.

    `resampled_eers` are the PAD's under the bootstrap over speakers. They pair with any other's on the same split.
    """

    labels: Labels
    figures: dict[str, float]
    eer_by_method: dict[str, float]
    det: list[tuple[float, float, float]]
    resampled_eers: list[float]

    def eer_above(self, other: "Result") -> tuple[float, float, float]:
        """The difference of the PAD's EERs, and the bounds of its paired interval."""
        low, high = paired_interval(self.resampled_eers, other.resampled_eers)
        return self.figures["eer_pad"] - other.figures["eer_pad"], low, high


def write_results(folder: Path, results: Iterable[Result]) -> None:
    (folder / "results.json").write_text(json.dumps([asdict(result) for result in results]), encoding="utf-8")


def read_results(folder: Path) -> list[Result]:
    records = json.loads((folder / "results.json").read_bytes())
    return [Result(**record | {"labels": Labels(**record["labels"])}) for record in records]
