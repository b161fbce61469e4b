"""The audit: which attacks are made, which three are the reference, and whether their figures can be trusted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ganba.attacks.gradient import GradientAttack, adaptive_pgd, fgsm
from ganba.audit import adversaries
from ganba.audit.harmless import HARMLESS, measure_harmless
from ganba.audit.victim import Change, Victim
from ganba.evaluation.attacking import spoof_rows
from ganba.evaluation.results import FULL_AUDIT, NONE, QUICK_AUDIT, WORST_CASE, Labels
from ganba.evaluation.scoring import sample_rows
from ganba.evaluation.tandem import Changed
from ganba.metrics.curves import eer
from ganba.pad.detector import Pad
from ganba.settings import AuditSettings, GanbaSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Trainer

REFERENCE_EPSILON, REFERENCE_BUDGET, UNBOUNDED_BUDGET = 0.1, 0.01, 1.0
QUICK_BONAFIDE = 60
OPENING_STEPS = 10
TRANSFER_STEPS = 30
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
    ganba: GanbaSettings
    trainer: Trainer

    def references(self, split: str) -> Iterator[Finding]:
        """No attack, the reference attacks that this victim allows, and the worst case per clip over those."""
        unattacked = self.victim.tandem.unchanged(self._spoofs(split))
        yield self._finding(NONE, None, unattacked, NONE)
        attacked = []
        for finding, *as_audio in self._reference_attacks(split):
            attacked.append(finding.changed)
            yield from (finding, *as_audio)
        threat = "white-box" if self.victim.has_gradients else "black-box"
        yield self._finding(WORST_CASE, None, self._worst_per_clip([unattacked, *attacked], split), threat)

    def everything(self, split: str) -> Iterator[Finding]:
        victim, settings = self.victim, self.settings
        yield from self.references(split)
        for epsilon in sorted({REFERENCE_EPSILON, *settings.epsilons}) if victim.pad else []:
            yield from self._try("fgsm", epsilon, adversaries.on_spectrogram(victim, fgsm(epsilon)), split)
            if epsilon != REFERENCE_EPSILON:
                yield from self.spectrogram_pgd(epsilon, split)
        if victim.has_gradients:
            for budget in sorted(set(settings.waveform_budgets) - {REFERENCE_BUDGET}):
                yield from self.waveform_pgd("waveform-pgd", budget, split)
            joint = adversaries.on_tandem(victim, self._pgd(REFERENCE_BUDGET), split)
            yield from self._try("waveform-joint", REFERENCE_BUDGET, joint, split)
            trainer = replace(self.trainer, name="filter")
            yield from self._try(
                "filter", None, adversaries.learned_filter(victim, self.data, settings.filter_steps, trainer), split
            )
            yield from self.masking_probes(split)
        yield from self.harmless(split)

    def masking_probes(self, split: str) -> Iterator[Finding]:
        """Attacks that an honest model loses to (unbounded), or that do no better than white-box PGD."""
        yield from self.waveform_pgd("unbounded", UNBOUNDED_BUDGET, split)
        for findings in self.without_gradients(split):
            yield from findings

    def spectrogram_pgd(self, epsilon: float, split: str) -> list[Finding]:
        return self._escalate("pgd", epsilon, partial(adversaries.on_spectrogram, self.victim), split)

    def waveform_pgd(self, name: str, budget: float, split: str) -> list[Finding]:
        return self._escalate(name, budget, partial(adversaries.on_waveform, self.victim.hear), split)

    def without_gradients(self, split: str) -> Iterator[list[Finding]]:
        attack = adaptive_pgd(REFERENCE_BUDGET, min(self.settings.pgd_steps, TRANSFER_STEPS))
        transfer = adversaries.on_waveform(lambda audio: self.surrogate.score(audio.spectrogram()), attack)
        yield self._try("transfer", REFERENCE_BUDGET, transfer, split, "black-box")
        queries = adversaries.by_queries(self.victim, REFERENCE_BUDGET, self.settings.queries)
        yield self._try("query", REFERENCE_BUDGET, queries, split, "black-box")

    def harmless(self, split: str) -> Iterator[Finding]:
        corpus, rows = self.victim.corpus, self.victim.corpus.rows(split)
        count = self.settings.spoofs and max(self.settings.spoofs, QUICK_BONAFIDE)
        genuine = sample_rows(rows[corpus.is_bonafide[rows]], count)
        for name in HARMLESS:
            changed = measure_harmless(self.victim, name, np.concatenate([genuine, self._spoofs(split)]))
            yield self._finding(name, None, changed, NONE)

    def _reference_attacks(self, split: str) -> Iterator[list[Finding]]:
        if not self.victim.has_gradients:
            yield from self.without_gradients(split)
            return
        yield self.waveform_pgd("waveform-pgd", REFERENCE_BUDGET, split)
        if self.victim.pad:
            yield self.spectrogram_pgd(REFERENCE_EPSILON, split)
            bonafide = self.victim.tandem.score(split).bonafide
            seeds = [self._try("generator", None, change, split) for change in self._generators]
            yield max(seeds, key=lambda findings: eer(bonafide, findings[0].changed.pad_scores))

    @cached_property
    def _generators(self) -> list[Change]:
        """Trained on the train split, so dev and eval share them."""
        trainers = [replace(self.trainer, name=f"generator {seed}") for seed in range(self.settings.generators)]
        steps = self.settings.generator_steps
        return [adversaries.fresh_generator(self.victim, self.data, self.ganba, steps, trainer) for trainer in trainers]

    def _spoofs(self, split: str) -> np.ndarray:
        return spoof_rows(self.victim.corpus, split, self.settings.spoofs)

    def _pgd(self, epsilon: float) -> GradientAttack:
        return adaptive_pgd(epsilon, self.settings.pgd_steps, self.settings.restarts)

    def _try(
        self, name: str, epsilon: float | None, change: Change, split: str, threat: str = "white-box"
    ) -> list[Finding]:
        self.trainer.seeded()
        return self._findings(name, epsilon, self.victim.measure(change, self._spoofs(split), name), threat)

    def _escalate(
        self, name: str, epsilon: float, make: Callable[[GradientAttack], Change], split: str
    ) -> list[Finding]:
        """A short PGD first. A spoof that then outranks all bona fide speech can raise no error rate further."""
        self.trainer.seeded()
        victim, rows = self.victim, self._spoofs(split)
        outcomes = victim.measure(make(adaptive_pgd(epsilon, min(self.settings.pgd_steps, OPENING_STEPS))), rows, name)
        goal = max(victim.tandem.score(split).bonafide.max(), victim.tandem.deployed_thresholds.pad)
        short = np.flatnonzero(outcomes[0].pad_scores <= goal)
        if len(short) and (self.settings.pgd_steps > OPENING_STEPS or self.settings.restarts > 1):
            retried = victim.measure(make(self._pgd(epsilon)), rows[short], f"{name} {epsilon:g}")
            better = retried[0].pad_scores > outcomes[0].pad_scores[short]
            for outcome, retry in zip(outcomes, retried, strict=True):
                for column in ("pad_scores", "embeddings", "sizes"):
                    getattr(outcome, column)[short[better]] = getattr(retry, column)[better]
        return self._findings(name, epsilon, outcomes, "white-box")

    def _findings(self, name: str, epsilon: float | None, outcomes: Sequence[Changed], threat: str) -> list[Finding]:
        names = (name, f"{name}-audio")
        return [
            self._finding(attack, epsilon, changed, threat) for attack, changed in zip(names, outcomes, strict=False)
        ]

    def _finding(self, attack: str, epsilon: float | None, changed: Changed, threat: str) -> Finding:
        setting = FULL_AUDIT if self.settings == FULL_SETTINGS else QUICK_AUDIT
        return Finding(
            replace(self.victim.labels, threat=threat, attack=attack, epsilon=epsilon, setting=setting), changed
        )

    def _worst_per_clip(self, outcomes: Sequence[Changed], split: str) -> Changed:
        """The highest PAD score of each clip, with the embedding of an attack that passed the tandem, if one did."""
        tandem, rows = self.victim.tandem, outcomes[0].rows
        scores, passed = np.stack([changed.pad_scores for changed in outcomes]), []
        for changed in outcomes:
            scored = tandem.score(split, changed)
            passed.append(np.isin(rows, scored.trial_rows[np.isfinite(scored.tandem(tandem.deployed_thresholds))]))
        chosen = np.where(np.any(passed, axis=0), np.argmax(passed, axis=0), scores.argmax(0))
        embeddings = np.stack([changed.embeddings for changed in outcomes])[chosen, np.arange(len(rows))]
        return Changed(rows, scores.max(0), embeddings)
