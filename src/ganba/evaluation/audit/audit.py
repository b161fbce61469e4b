"""One system under audit, and how each step of its plan is tried on it."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ganba.attacks.attack import Attack
from ganba.attacks.gradient import GradientAttack, adaptive_pgd
from ganba.attacks.victim import Access, Bar, Victim
from ganba.corpus.rows import bonafide_rows, spoof_rows
from ganba.evaluation.audit.attacker import ATTACKS, FULL_SETTINGS, Attacker, Homework
from ganba.evaluation.audit.harmless import HARMLESS, measure_harmless
from ganba.evaluation.audit.padding import measure_padding
from ganba.evaluation.audit.plan import Step, references
from ganba.evaluation.measuring import Subject, measure
from ganba.evaluation.results import (
    FULL_AUDIT,
    NONE,
    ON_SPECTROGRAMS,
    OWN_PADDING,
    PADDING,
    QUICK_AUDIT,
    UNBOUNDED,
    WORST_CASE,
    Labels,
    counts_in_worst_case,
)
from ganba.evaluation.scoreboard import Changed
from ganba.metrics.curves import eer
from ganba.models.pad.detector import Detector
from ganba.settings import AuditSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Trainer

OPENING_STEPS = 10
QUICK_BONAFIDE = 60
# A waveform loses a little of its score when it is rounded to 16 bits.
ROUNDING_ROOM = 0.5
# In the units of `Victim.goal`: a fifth of a deviation above both thresholds.
JOINT_ROOM = 2.0


def bonafide_count(settings: AuditSettings) -> int | None:
    """How many bona fide clips an audit takes where it has to score them itself. None means all."""
    return settings.spoofs and max(settings.spoofs, QUICK_BONAFIDE)


def _is_within(smaller: Step, larger: Step) -> bool:
    """Whether the attacker who has the larger budget could simply use what the smaller one made."""
    name = "waveform-pgd" if larger.name == UNBOUNDED else larger.name
    return smaller.name == name and name not in ON_SPECTROGRAMS and (smaller.budget or 0) < (larger.budget or 0)


@dataclass(frozen=True)
class Finding:
    labels: Labels
    changed: Changed


class Audit:
    def __init__(
        self, subject: Subject, settings: AuditSettings, data: TrainCrops, surrogate: Detector, trainer: Trainer
    ) -> None:
        self.subject, self.board, self.settings, self.trainer = subject, subject.board, settings, trainer
        aim = Bar(float(np.quantile(self.board.score("dev").bonafide, 0.95)), subject.victim.pad_bar.spread / 3)
        self.attacker = Attacker(subject.victim, settings, Homework(data, surrogate, aim, trainer))

    def carry_out(self, steps: Sequence[Step], split: str) -> Iterator[Finding]:
        """No attack, then each step, then the worst case per clip if every reference attack was among them."""
        corpus, is_judged = self.board.corpus, ~self.board.is_left_out
        rows = (sample := spoof_rows(corpus, split, self.settings.spoofs))[is_judged[sample]]
        unattacked, bonafide = self.board.unchanged(rows), self.board.score(split).bonafide
        yield self._finding(Step(NONE, None), unattacked, NONE)
        done: list[tuple[Step, Changed]] = []
        for number, step in enumerate(steps, start=1):
            print(f"Auditing {split}, {number} of {len(steps)}: {step}", file=sys.stderr)
            if step.name in HARMLESS:
                both = np.concatenate([bonafide_rows(corpus, split, bonafide_count(self.settings)), rows])
                yield self._finding(step, measure_harmless(self.subject, step.name, both[is_judged[both]]), NONE)
                continue
            if step.name in (PADDING, OWN_PADDING):
                tried = [unattacked, *measure_padding(self.subject, step.name, split, rows)]
                seeds, threat = [[self._worst_per_clip(tried, split)]], "black-box"
            else:
                seeds = [self._attempt(step, attack, split, rows) for attack in self.attacker.attacks(*step)]
                threat = ATTACKS[step.name].threat
            if smaller := [changed for earlier, changed in done if _is_within(earlier, step)]:
                seeds = [[self._worst_per_clip([changed, *smaller], split)] for (changed,) in seeds]
            worst = max(seeds, key=lambda versions: eer(bonafide, versions[0].pad_scores))
            for suffix, changed in zip(("", "-audio"), worst, strict=False):
                yield self._finding(Step(step.name + suffix, step.budget), changed, threat)
            done += [(step, versions[0]) for versions in seeds]
        if set(reference := references(self.attacker)) <= set(steps):
            counted = [unattacked, *(changed for step, changed in done if counts_in_worst_case(*step))]
            worst_case = replace(self._worst_per_clip(counted, split), sizes=None)
            yield self._finding(Step(WORST_CASE, None), worst_case, ATTACKS[reference[0].name].threat)

    def _attempt(self, step: Step, attack: Attack, split: str, rows: np.ndarray) -> list[Changed]:
        """Its outcome and, if that is on a spectrogram, the outcome of the audio made from it."""
        victim, corpus = self.attacker.victim_of(step.name), self.board.corpus
        is_spectrogram = victim.takes_spectrograms and attack.budget.is_on_gains
        judges = [victim, replace(victim, audio_only=True)] if is_spectrogram else [victim]
        self.trainer.seeded()
        if ATTACKS[step.name].is_joint:
            return measure(attack, victim, corpus, rows, judges, self.board.claimed_voiceprints(split, rows))
        if not isinstance(attack, GradientAttack) or attack.surrogate:
            return measure(attack, victim, corpus, rows, judges)
        outcomes = self._against_pad(attack, judges, split, rows)
        if victim.access < Access.ALL_GRADIENTS or step.name in (*ON_SPECTROGRAMS, UNBOUNDED):
            return outcomes
        return [self._against_both(attack, victim, split, outcomes[0])]

    def _against_both(self, attack: GradientAttack, victim: Victim, split: str, alone: Changed) -> Changed:
        """Where the PAD gave way and the ASV did not, try again on the two together.

        A spoof that could not pass the PAD with the whole budget cannot pass it with a part.
        """
        is_claimed = np.isin(alone.rows, self.board.corpus.trials(split).rows)
        stopped = is_claimed & (alone.pad_scores >= victim.pad_bar.threshold) & ~self._passes(alone, split)
        if not len(rows := alone.rows[stopped]):
            return alone
        claims = self.board.claimed_voiceprints(split, rows)
        (joint,) = measure(replace(attack, goal=JOINT_ROOM), victim, self.board.corpus, rows, claims=claims)
        passes = self._passes(joint, split)
        alone.embeddings[np.flatnonzero(stopped)[passes]] = joint.embeddings[passes]
        return alone

    def _against_pad(self, attack: GradientAttack, judges: list[Victim], split: str, rows: np.ndarray) -> list[Changed]:
        victim, corpus = judges[0], self.board.corpus
        if attack.steps * attack.starts <= OPENING_STEPS:
            return measure(attack, victim, corpus, rows, judges)
        # A short PGD first. A spoof that then outranks all bona fide speech can raise no error rate further.
        goal = float(max(self.board.score(split).bonafide.max(), victim.pad_bar.threshold))
        outcomes = measure(adaptive_pgd(attack.budget, min(attack.steps, OPENING_STEPS)), victim, corpus, rows, judges)
        if len(short := np.flatnonzero(outcomes[0].pad_scores <= goal)):
            retried = measure(replace(attack, goal=goal + ROUNDING_ROOM), victim, corpus, rows[short], judges)
            better = retried[0].pad_scores > outcomes[0].pad_scores[short]
            for outcome, retry in zip(outcomes, retried, strict=True):
                for column in ("pad_scores", "embeddings", "sizes"):
                    getattr(outcome, column)[short[better]] = getattr(retry, column)[better]
        return outcomes

    def _passes(self, changed: Changed, split: str) -> np.ndarray:
        scored = self.board.score(split, changed)
        return np.isin(changed.rows, scored.trial_rows[np.isfinite(scored.tandem(self.board.deployed_thresholds))])

    def _worst_per_clip(self, outcomes: Sequence[Changed], split: str) -> Changed:
        """The highest PAD score of each clip, with the embedding of an attack that passed the tandem, if one did."""
        rows, scores = outcomes[0].rows, np.stack([changed.pad_scores for changed in outcomes])
        passed, clips = [self._passes(changed, split) for changed in outcomes], np.arange(len(rows))
        chosen = np.where(np.any(passed, axis=0), np.argmax(passed, axis=0), scores.argmax(0))
        embeddings = np.stack([changed.embeddings for changed in outcomes])[chosen, clips]
        sizes = [changed.sizes for changed in outcomes if changed.sizes is not None]
        size = np.stack(sizes)[scores.argmax(0), clips] if len(sizes) == len(outcomes) else None
        return Changed(rows, scores.max(0), embeddings, size)

    def _finding(self, step: Step, changed: Changed, threat: str) -> Finding:
        setting = FULL_AUDIT if self.settings == FULL_SETTINGS else QUICK_AUDIT
        labels = replace(self.subject.labels, threat=threat, attack=step.name, epsilon=step.budget, setting=setting)
        return Finding(labels, changed)
