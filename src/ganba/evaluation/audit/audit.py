"""One system under audit, and how each step of its plan is tried on it."""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ganba import SAMPLE_RATE
from ganba.attacks.attack import Attack
from ganba.attacks.budgets import SampleBudget
from ganba.attacks.gradient import GradientAttack, Stakes, adaptive_pgd
from ganba.attacks.query import QueryAttack
from ganba.attacks.victim import Access, Bar, Victim
from ganba.corpus.rows import bonafide_rows, spoof_rows
from ganba.evaluation.audit.attacker import ATTACKS, FULL_SETTINGS, OPENING_STEPS, Attacker, Homework
from ganba.evaluation.audit.harmless import HARMLESS, measure_harmless
from ganba.evaluation.audit.memory import Outcomes, remembered
from ganba.evaluation.audit.padding import measure_padding
from ganba.evaluation.audit.plan import Step, references
from ganba.evaluation.measuring import Subject, measure
from ganba.evaluation.results import (
    FULL_AUDIT,
    HALF_PASS,
    NONE,
    ON_SPECTROGRAMS,
    OWN_PADDING,
    PADDING,
    QUICK_AUDIT,
    REFERENCE_BUDGET,
    UNBOUNDED,
    WORST_CASE,
    Labels,
    counts_in_worst_case,
)
from ganba.evaluation.scoreboard import Changed
from ganba.features.batches import batch_frames
from ganba.metrics.curves import eer
from ganba.models.pad.detector import Detector
from ganba.settings import AuditSettings
from ganba.training.crops import TrainCrops
from ganba.training.loop import Trainer

TIMED_STEPS = 3
# Against the clip's RMS. The least is about one 16-bit level, and five halvings place the cost within 2 dB.
HALF_PASS_DECIBELS, HALVINGS = (-64.0, 0.0), 5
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


def _threat(step: Step) -> str:
    return "black-box" if step.name in (PADDING, OWN_PADDING) else ATTACKS.get(step.name, ATTACKS[UNBOUNDED]).threat


@dataclass(frozen=True)
class Finding:
    labels: Labels
    changed: Changed


class Audit:
    """With a `memory`, a folder that is named after all of its inputs, no step is carried out twice."""

    def __init__(
        self,
        subject: Subject,
        settings: AuditSettings,
        data: TrainCrops,
        surrogate: Detector,
        trainer: Trainer,
        memory: Path | None = None,
    ) -> None:
        self.subject, self.board, self.settings, self.trainer = subject, subject.board, settings, trainer
        aim = Bar(float(np.quantile(self.board.score("dev").bonafide, 0.95)), subject.victim.pad_bar.spread / 3)
        self.attacker, self._memory = (
            Attacker(subject.victim, settings, Homework(data, surrogate, aim, trainer)),
            memory,
        )

    def rows(self, split: str) -> np.ndarray:
        """The spoofs that it attacks."""
        sample = spoof_rows(self.board.corpus, split, self.settings.spoofs)
        return sample[self._is_judged[sample]]

    def seconds_for(self, steps: Sequence[Step], split: str) -> float:
        """A rough upper estimate for the steps that are still to do, from a few timed gradients."""
        if not (left := [step for step in steps if not ((path := self._stored(step, split)) and path.exists())]):
            return 0.0
        victim, corpus, rows = self.attacker.victim_of(HALF_PASS), self.board.corpus, self.rows(split)
        seconds, budget = corpus.audio.lengths[rows] / SAMPLE_RATE, SampleBudget(REFERENCE_BUDGET)
        probe = (
            QueryAttack(budget, TIMED_STEPS) if victim.access == Access.SCORES else adaptive_pgd(budget, TIMED_STEPS)
        )
        started, timed = time.perf_counter(), slice(batch_frames(self.trainer.device) // 500)
        measure(probe, victim, corpus, rows[timed])
        pace = (time.perf_counter() - started) / (TIMED_STEPS + 1) / seconds[timed].sum()
        passes = {PADDING: 6, OWN_PADDING: 6, HALF_PASS: HALVINGS * self.settings.pgd_steps}
        work = (
            ATTACKS[name].work(self.settings, seconds.sum()) if name in ATTACKS else passes.get(name, 1) * seconds.sum()
            for name, _ in left
        )
        return float(pace * sum(work))

    def carry_out(self, steps: Sequence[Step], split: str) -> Iterator[Finding]:
        """No attack, then each step, then the worst case per clip if every reference attack was among them."""
        unattacked, bonafide = self.board.unchanged(self.rows(split)), self.board.score(split).bonafide
        yield self._finding(Step(NONE, None), unattacked, NONE)
        done: list[tuple[Step, Changed]] = []
        for number, step in enumerate(steps, start=1):
            seeds = remembered(self._stored(step, split), partial(self._take, step, split, f"{number} of {len(steps)}"))
            if step.name in HARMLESS:
                yield self._finding(step, seeds[0][0], NONE)
                continue
            if smaller := [changed for earlier, changed in done if _is_within(earlier, step)]:
                seeds = [[self._worst_per_clip([changed, *smaller], split)] for (changed,) in seeds]
            worst = max(seeds, key=lambda versions: eer(bonafide, versions[0].pad_scores))
            for suffix, changed in zip(("", "-audio"), worst, strict=False):
                yield self._finding(Step(step.name + suffix, step.budget), changed, _threat(step))
            done += [(step, versions[0]) for versions in seeds]
        if set(reference := references(self.attacker)) <= set(steps):
            counted = [unattacked, *(changed for step, changed in done if counts_in_worst_case(*step))]
            worst_case = replace(self._worst_per_clip(counted, split), sizes=None, example=None)
            yield self._finding(Step(WORST_CASE, None), worst_case, _threat(reference[0]))

    @property
    def _is_judged(self) -> np.ndarray:
        return ~self.board.is_left_out & ~np.isnan(self.board.pad_scores)

    def _stored(self, step: Step, split: str) -> Path | None:
        return self._memory and self._memory / f"{split}-{step}.npz"

    def _take(self, step: Step, split: str, place: str) -> Outcomes:
        band, rows = self.subject.labels.band, self.rows(split)
        print(f"Auditing {split}{band and f' in the {band} band'}, {place}: {step}", file=sys.stderr)
        if step.name in HARMLESS:
            both = np.concatenate([bonafide_rows(self.board.corpus, split, bonafide_count(self.settings)), rows])
            return [[measure_harmless(self.subject, step.name, both[self._is_judged[both]])]]
        if step.name in (PADDING, OWN_PADDING):
            tried = [self.board.unchanged(rows), *measure_padding(self.subject, step.name, split, rows)]
            return [[self._worst_per_clip(tried, split)]]
        if step.name == HALF_PASS:
            return [[self._half_pass(rows)]]
        return [self._attempt(step, attack, split, rows) for attack in self.attacker.attacks(*step)]

    def _half_pass(self, rows: np.ndarray) -> Changed:
        """By halving a range of budgets, in decibels. If none is enough, it is the outcome of the largest tried."""
        victim, (low, high), enough = self.attacker.victim_of(HALF_PASS), HALF_PASS_DECIBELS, None
        stakes = Stakes(victim.pad_bar.threshold - ROUNDING_ROOM, victim.pad_bar.threshold + ROUNDING_ROOM)
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            attack = adaptive_pgd(SampleBudget(10 ** (middle / 20)), self.settings.pgd_steps)
            (changed,) = measure(replace(attack, stakes=stakes), victim, self.board.corpus, rows)
            if np.mean(changed.pad_scores >= victim.pad_bar.threshold) >= 0.5:
                high, enough = middle, changed
            else:
                low = middle
        return enough or changed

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
        outcomes = self._against_pad(attack, judges, split, rows, step.name == UNBOUNDED)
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
        (joint,) = measure(
            replace(attack, stakes=Stakes(-JOINT_ROOM, JOINT_ROOM)), victim, self.board.corpus, rows, claims=claims
        )
        passes = self._passes(joint, split)
        for column in ("embeddings", "is_telephone"):
            getattr(alone, column)[np.flatnonzero(stopped)[passes]] = getattr(joint, column)[passes]
        return alone

    def _against_pad(
        self, attack: GradientAttack, judges: list[Victim], split: str, rows: np.ndarray, is_probe: bool
    ) -> list[Changed]:
        """A probe asks only whether each clip can pass."""
        victim, corpus = judges[0], self.board.corpus
        if attack.steps * attack.starts <= OPENING_STEPS:
            return measure(attack, victim, corpus, rows, judges)
        # No error rate depends on how far a spoof lies above, or below, the threshold and all bona fide speech.
        telling = np.append([] if is_probe else self.board.score(split).bonafide, victim.pad_bar.threshold)
        stakes = Stakes(float(telling.min()) - ROUNDING_ROOM, (goal := float(telling.max())) + ROUNDING_ROOM)
        # A short PGD first, whose long steps are enough for a weak PAD.
        outcomes = measure(adaptive_pgd(attack.budget, min(attack.steps, OPENING_STEPS)), victim, corpus, rows, judges)
        if len(short := np.flatnonzero(outcomes[0].pad_scores <= goal)):
            retried = measure(replace(attack, stakes=stakes), victim, corpus, rows[short], judges)
            better = retried[0].pad_scores > outcomes[0].pad_scores[short]
            for outcome, retry in zip(outcomes, retried, strict=True):
                for column in ("pad_scores", "embeddings", "is_telephone", "sizes"):
                    getattr(outcome, column)[short[better]] = getattr(retry, column)[better]
            if short[0] == 0 and better[0]:
                outcomes = [replace(outcome, example=retried[0].example) for outcome in outcomes]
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
        is_telephone = np.stack([changed.is_telephone for changed in outcomes])[chosen, clips]
        return Changed(rows, scores.max(0), embeddings, is_telephone, size, outcomes[chosen[0]].example)

    def _finding(self, step: Step, changed: Changed, threat: str) -> Finding:
        setting = FULL_AUDIT if self.settings == FULL_SETTINGS else QUICK_AUDIT
        labels = replace(self.subject.labels, threat=threat, attack=step.name, epsilon=step.budget, setting=setting)
        return Finding(labels, changed)
