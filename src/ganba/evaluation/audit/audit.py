"""One system under audit, and the ways in which an attack is tried on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ganba.attacks.gradient import GradientAttack, adaptive_pgd
from ganba.evaluation.attacking import spoof_rows
from ganba.evaluation.audit.adversaries import fresh_generator
from ganba.evaluation.audit.victim import Change, Victim
from ganba.evaluation.results import FULL_AUDIT, QUICK_AUDIT, Labels
from ganba.evaluation.tandem import Changed
from ganba.models.pad.detector import Pad
from ganba.settings import AuditSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Trainer

OPENING_STEPS = 10
# A waveform loses a little of its score when it is rounded to 16 bits.
ROUNDING_ROOM = 0.5
# Fixed, so that "the full audit" means the same in every workspace.
FULL_SETTINGS = AuditSettings(
    spoofs=None,
    pgd_steps=100,
    restarts=2,
    generators=3,
    generator_steps=1000,
    filter_steps=300,
    queries=300,
    epsilons=(0.03, 0.3, 1.0),
    waveform_budgets=(0.001, 0.003, 0.03),
)


@dataclass(frozen=True)
class Finding:
    labels: Labels
    changed: Changed


@dataclass
class Audit:
    victim: Victim
    data: TrainCrops
    surrogate: Pad
    settings: AuditSettings
    trainer: Trainer

    @cached_property
    def generators(self) -> list[Change]:
        """Trained on the train split, so dev and eval share them."""
        trainers = [replace(self.trainer, name=f"generator {seed}") for seed in range(self.settings.generators)]
        steps = self.settings.generator_steps
        return [fresh_generator(self.victim, self.data, steps, trainer) for trainer in trainers]

    def spoofs(self, split: str) -> np.ndarray:
        return spoof_rows(self.victim.corpus, split, self.settings.spoofs)

    def pgd(self, budget: float) -> GradientAttack:
        return adaptive_pgd(budget, self.settings.pgd_steps, self.settings.restarts)

    def attempt(self, change: Change, split: str) -> list[Changed]:
        self.trainer.seeded()
        return self.victim.measure(change, self.spoofs(split))

    def escalate(self, make: Callable[[GradientAttack], Change], budget: float, split: str) -> Sequence[Changed]:
        """A short PGD first. A spoof that then outranks all bona fide speech can raise no error rate further."""
        victim, settings = self.victim, self.settings
        goal = float(max(victim.tandem.score(split).bonafide.max(), victim.tandem.deployed_thresholds.pad))
        outcomes = self.attempt(make(adaptive_pgd(budget, min(settings.pgd_steps, OPENING_STEPS))), split)
        short = np.flatnonzero(outcomes[0].pad_scores <= goal)
        if len(short) and (settings.pgd_steps > OPENING_STEPS or settings.restarts > 1):
            attack = replace(self.pgd(budget), goal=goal + ROUNDING_ROOM)
            retried = victim.measure(make(attack), outcomes[0].rows[short])
            better = retried[0].pad_scores > outcomes[0].pad_scores[short]
            for outcome, retry in zip(outcomes, retried, strict=True):
                for column in ("pad_scores", "embeddings", "sizes"):
                    getattr(outcome, column)[short[better]] = getattr(retry, column)[better]
        return outcomes

    def finding(self, attack: str, budget: float | None, changed: Changed, threat: str) -> Finding:
        setting = FULL_AUDIT if self.settings == FULL_SETTINGS else QUICK_AUDIT
        labels = replace(self.victim.labels, threat=threat, attack=attack, epsilon=budget, setting=setting)
        return Finding(labels, changed)
