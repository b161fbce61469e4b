"""Thresholds for a chosen error rate, and what they cost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ganba.errors import InputError
from ganba.evaluation.scoreboard import Scored
from ganba.evaluation.thresholds import DRAWS, Thresholds
from ganba.metrics.bootstrap import interval
from ganba.metrics.curves import threshold_at_false_accept

# With fewer errors than this expected, not even none would show that the rate holds.
FEWEST_ERRORS = 3
RATES = {"target": "miss_rate", "nontarget": "impostor_accepts", "spoof": "spoof_accepts"}
NAMES = {"target": "genuine trials", "nontarget": "impostor trials", "spoof": "spoofs"}


@dataclass(frozen=True)
class Aim:
    """A fraction of genuine trials to reject, or else of impostors and of spoofs to accept."""

    rate: float
    is_of_misses: bool


@dataclass(frozen=True)
class Rate:
    """In percent. The interval is for other speakers, and allows for how few set the thresholds."""

    value: float
    low: float
    high: float
    trials: int


@dataclass(frozen=True)
class Attempts:
    """Without speakers to enrol there is no ASV score, and every bona fide clip is a target."""

    keys: np.ndarray
    speakers: np.ndarray
    pad: np.ndarray
    asv: np.ndarray | None

    @classmethod
    def of(cls, scored: Scored, clusters: np.ndarray, is_refused: np.ndarray) -> "Attempts":
        keys, people = np.where(scored.is_bonafide, "target", "spoof"), np.stack([clusters[scored.rows]] * 2)
        pad = np.where(is_refused[scored.rows], -np.inf, scored.pad)
        if not len(scored.keys):
            return cls(keys, people, pad, None)
        # A spoof that claims nobody is taken to pass the ASV.
        alone = ~scored.is_bonafide & ~np.isin(scored.rows, scored.trial_rows)
        return cls(
            np.append(scored.keys, keys[alone]),
            np.hstack([[scored.claimed, scored.tested], people[:, alone]]),
            np.append(scored.trial_pad, pad[alone]),
            np.append(scored.asv, np.full(alone.sum(), np.inf)),
        )

    def halves(self) -> Iterator[tuple["Attempts", "Attempts"]]:
        """Those of a random half of the speakers, and of the others. Draws with replacement are too alike."""
        names, people = np.unique(self.speakers, return_inverse=True)
        for rng in np.random.default_rng(0).spawn(DRAWS):
            sides = (rng.permutation(len(names)) % 2)[people.reshape(2, -1)]
            yield self._among((sides == 0).all(0)), self._among((sides == 1).all(0))

    def _among(self, chosen: np.ndarray) -> "Attempts":
        asv = None if self.asv is None else self.asv[chosen]
        return Attempts(self.keys[chosen], self.speakers[:, chosen], self.pad[chosen], asv)

    def errors(self, thresholds: Thresholds) -> dict[str, float]:
        accepted = (
            (self.pad >= thresholds.pad) & (self.pad > -np.inf) & (self.asv is None or self.asv >= thresholds.asv)
        )
        wrong = accepted != (self.keys == "target")
        return {key: 100 * float(wrong[chosen].mean()) for key in RATES if (chosen := self.keys == key).any()}


def calibrate(attempts: Attempts, aim: Aim, current: Thresholds) -> tuple[Thresholds, dict[str, Rate]]:
    counts = {key: int((attempts.keys == key).sum()) for key in RATES}
    aimed = ["target"] if aim.is_of_misses else [key for key in ("nontarget", "spoof") if counts[key]] or ["spoof"]
    for key in aimed:
        if counts[key] * aim.rate < FEWEST_ERRORS:
            raise InputError(
                f"A rate of {100 * aim.rate:g} % needs at least {np.ceil(FEWEST_ERRORS / aim.rate):,.0f} {NAMES[key]}, "
                f"and there are {counts[key]:,}. Choose a higher rate, or give more audio as --labelled."
            )
    chosen = _choose(attempts, aim, current)
    if not np.isfinite(chosen.pad):
        raise InputError("The bundle refuses more of the genuine clips than that rate allows. Choose a higher one.")
    met = [others.errors(_choose(own, aim, current)) for own, others in attempts.halves() if len(own.keys)]
    if any(all(key not in one for one in met) for key in aimed):
        raise InputError("These are too few speakers to tell how a threshold would hold for others. Give at least 4.")
    prefix = "pad_" if attempts.asv is None else ""
    rates = {
        prefix + RATES[key]: Rate(value, *interval(np.array([one.get(key, np.nan) for one in met])), counts[key])
        for key, value in attempts.errors(chosen).items()
    }
    return chosen, rates


def _choose(attempts: Attempts, aim: Aim, current: Thresholds) -> Thresholds:
    keys, pad, asv = attempts.keys, attempts.pad, attempts.asv
    if not aim.is_of_misses:
        spoof, impostor = keys == "spoof", keys == "nontarget"
        return Thresholds(
            threshold_at_false_accept(pad[spoof], aim.rate) if spoof.any() else current.pad,
            threshold_at_false_accept(asv[impostor], aim.rate) if asv is not None and impostor.any() else current.asv,
        )
    if not (target := keys == "target").any():
        return current
    # Each system rejects as many of its own lowest targets, and together they reject what was asked.
    judged = target & (pad > -np.inf)
    if (allowed := int(aim.rate * target.sum()) - int((target & ~judged).sum())) < 0:
        return Thresholds(-np.inf, current.asv)
    columns = [scores[judged] for scores in (pad, asv) if scores is not None]
    count = np.sort(np.min([np.searchsorted(np.sort(scores), scores) for scores in columns], axis=0))[allowed]
    found = [float(np.sort(scores)[max(count - 1, 0) : count + 1].mean()) for scores in columns]
    return Thresholds(found[0], found[1] if asv is not None else current.asv)
