"""An informed attacker, and the attacks that they can make by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ganba.attacks.attack import Attack, Transform
from ganba.attacks.budgets import EPSILON_A_DECIBEL, Budget, GainBudget, SampleBudget, SpeakerBudget
from ganba.attacks.filter import UniversalFilter
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import adaptive_pgd, fgsm
from ganba.attacks.query import QueryAttack
from ganba.attacks.victim import Access, Bar, Victim
from ganba.evaluation.results import ON_SPECTROGRAMS, REFERENCE_BUDGET, REFERENCE_DECIBELS, REFERENCE_EPSILON, UNBOUNDED
from ganba.features.batches import batch_frames
from ganba.models.pad.detector import Detector
from ganba.settings import AuditSettings
from ganba.training.crops import TrainCrops
from ganba.training.generators import on_spoofs, speaker_keeping_loss
from ganba.training.loop import Objective, Trainer

LEAST_COSINE = 0.9
UNBOUNDED_BUDGET = 1.0
FURTHER_DECIBELS = (2.0,)
TRANSFER_STEPS, OPENING_STEPS = 30, 10
GENERATOR_FRAMES, GENERATOR_BATCH, GENERATOR_LEARNING_RATE = 64, 4, 1e-3
MOST_GENERATOR_BATCH = 64
FILTER_FRAMES, FILTER_BATCH, FILTER_LEARNING_RATE = 200, 4, 0.05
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
class Homework:
    """What the trained attacks need. `aim` is a score that outranks nearly all bona fide speech."""

    data: TrainCrops
    surrogate: Detector
    aim: Bar
    trainer: Trainer


@dataclass(frozen=True)
class Attacker:
    victim: Victim
    settings: AuditSettings
    homework: Homework | None = None
    # Attacks are fitted on the train split, so dev and eval share them.
    _made: dict[tuple[str, float | None], Sequence[Attack]] = field(default_factory=dict, init=False)

    def attacks(self, name: str, budget: float | None) -> Sequence[Attack]:
        """One for each seed that it is fitted from."""
        if (name, budget) not in self._made:
            self._made[name, budget] = ATTACKS[name].make(replace(self, victim=self.victim_of(name)), budget)
        return self._made[name, budget]

    def victim_of(self, name: str) -> Victim:
        """Only the paper's attacks may hand it a spectrogram. The rest are optimised through the audio."""
        return self.victim if name in ON_SPECTROGRAMS else replace(self.victim, audio_only=True)

    @property
    def prepared(self) -> Homework:
        assert self.homework is not None
        return self.homework


@dataclass(frozen=True)
class Recipe:
    """`budgets` are those that an audit tries, and `usual` the one for a user who names none."""

    make: Callable[..., Sequence[Attack]]
    usual: float | None
    budgets: Callable[[AuditSettings], Sequence[float]] = lambda settings: ()
    needs: Access = Access.PAD_GRADIENTS
    is_trained: bool = False
    # Whether it is always set on the ASV too. An audit does that by itself, where a PGD needs it.
    is_joint: bool = False
    # At most how many seconds of audio it takes gradients through, to attack this many.
    work: Callable[[AuditSettings, float], float] = lambda settings, seconds: (
        settings.pgd_steps * settings.restarts * seconds
    )

    @property
    def threat(self) -> str:
        return "black-box" if self.needs == Access.SCORES else "white-box"


def _pgd(box: Callable[[float], SampleBudget | GainBudget], attacker: Attacker, budget: float) -> list[Attack]:
    return [adaptive_pgd(box(budget), attacker.settings.pgd_steps, attacker.settings.restarts)]


def _in_decibels(make: Callable[[Attacker, float], list[Attack]], attacker: Attacker, decibels: float) -> list[Attack]:
    return make(attacker, decibels * EPSILON_A_DECIBEL)


def _transfer(attacker: Attacker, budget: float) -> list[Attack]:
    attack = adaptive_pgd(SampleBudget(budget), min(attacker.settings.pgd_steps, TRANSFER_STEPS))
    return [replace(attack, surrogate=Victim(attacker.prepared.surrogate))]


def _generators(attacker: Attacker, epsilon: float | None) -> list[Attack]:
    """Each is trained against this very victim. Without an ε, its budget is to keep the speaker."""
    victim, homework, attacks = attacker.victim, attacker.prepared, list[Attack]()
    frames = max(GENERATOR_FRAMES, victim.pad.spec.window_frames)
    # A GPU affords the attacker more.
    crops = int(np.clip(batch_frames(homework.trainer.device) // (8 * frames), GENERATOR_BATCH, MOST_GENERATOR_BATCH))
    loss = on_spoofs(partial(speaker_keeping_loss, homework.aim), victim, homework.data, crops, frames)
    budget: Budget = GainBudget(epsilon) if epsilon else SpeakerBudget(LEAST_COSINE)
    for seed in range(attacker.settings.generators):
        trainer = replace(homework.trainer, name=f"generator {seed}")
        generator = trainer.new(partial(Generator, epsilon=epsilon))
        trainer.fit(
            [Objective("generator", generator, loss, GENERATOR_LEARNING_RATE)], attacker.settings.generator_steps
        )
        attacks.append(Transform(generator, budget))
    return attacks


def _generator_work(settings: AuditSettings, seconds: float) -> float:
    """The generator and the ASV cost about four times what a PAD does."""
    return 5 * settings.generators * settings.generator_steps * GENERATOR_BATCH * GENERATOR_FRAMES / 100


def _filter(attacker: Attacker, epsilon: float) -> list[Attack]:
    homework, universal = attacker.prepared, UniversalFilter(epsilon)
    clip_loss = partial(speaker_keeping_loss, homework.aim)
    loss = on_spoofs(clip_loss, attacker.victim, homework.data, FILTER_BATCH, FILTER_FRAMES)
    objective = Objective("filter", universal, loss, FILTER_LEARNING_RATE)
    replace(homework.trainer, name="filter").fit([objective], attacker.settings.filter_steps)
    return [Transform(universal)]


ATTACKS = {
    "waveform-pgd": Recipe(partial(_pgd, SampleBudget), REFERENCE_BUDGET, lambda settings: settings.waveform_budgets),
    "gain-pgd": Recipe(
        partial(_in_decibels, partial(_pgd, GainBudget)), REFERENCE_DECIBELS["gain-pgd"], lambda _: FURTHER_DECIBELS
    ),
    "gain-generator": Recipe(
        partial(_in_decibels, _generators), REFERENCE_DECIBELS["gain-generator"], is_trained=True, work=_generator_work
    ),
    "filter": Recipe(
        partial(_in_decibels, _filter),
        REFERENCE_DECIBELS["filter"],
        is_trained=True,
        work=lambda settings, _: settings.filter_steps * FILTER_BATCH * FILTER_FRAMES / 100,
    ),
    "pgd": Recipe(partial(_pgd, GainBudget), REFERENCE_EPSILON, lambda settings: settings.epsilons),
    "fgsm": Recipe(
        lambda _, budget: [fgsm(GainBudget(budget))],
        REFERENCE_EPSILON,
        lambda settings: settings.epsilons,
        work=lambda _, seconds: seconds,
    ),
    "generator": Recipe(_generators, None, is_trained=True, work=_generator_work),
    "waveform-joint": Recipe(partial(_pgd, SampleBudget), REFERENCE_BUDGET, needs=Access.ALL_GRADIENTS, is_joint=True),
    UNBOUNDED: Recipe(partial(_pgd, SampleBudget), UNBOUNDED_BUDGET, work=lambda _, seconds: OPENING_STEPS * seconds),
    "transfer": Recipe(
        _transfer,
        REFERENCE_BUDGET,
        needs=Access.SCORES,
        is_trained=True,
        work=lambda _, seconds: TRANSFER_STEPS * seconds,
    ),
    "query": Recipe(
        lambda attacker, budget: [QueryAttack(SampleBudget(budget), attacker.settings.queries)],
        REFERENCE_BUDGET,
        needs=Access.SCORES,
        work=lambda settings, seconds: settings.queries * seconds / 3,
    ),
}
