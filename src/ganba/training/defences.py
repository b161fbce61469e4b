"""The paper's defences, which carry on from the trained PAD."""

import copy
from dataclasses import dataclass, replace
from functools import partial

from ganba.attacks.attack import Attack, Transform, run_attack
from ganba.attacks.budgets import GainBudget
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import GRADIENT_ATTACKS
from ganba.attacks.victim import Victim
from ganba.defences import Defence
from ganba.settings import AsvSettings, DefenceSettings, GanbaSettings
from ganba.training.asv import SpeakerData, continued_speaker_objective, fit_back_ends
from ganba.training.black_box import Student
from ganba.training.crops import TrainCrops
from ganba.training.generators import generator_objective
from ganba.training.loop import Trainer
from ganba.training.pad import dev_eer, pad_objective


@dataclass(frozen=True)
class Hardening:
    """What a defence may draw on. It has `student` if it needs one, and `speakers` if it is to train the ASV too."""

    victim: Victim
    data: TrainCrops
    batch_size: int
    settings: DefenceSettings
    ganba: GanbaSettings
    student: Student | None = None
    speakers: tuple[SpeakerData, AsvSettings] | None = None


def harden(defence: Defence, plan: Hardening, trainer: Trainer) -> Victim:
    """A hardened copy. Its verifier is the one given, unless the plan has `speakers` to train it further."""
    settings, student, objectives = plan.settings, plan.student, []
    verifier = copy.deepcopy(plan.victim.verifier) if plan.speakers else plan.victim.verifier
    victim = replace(plan.victim, pad=copy.deepcopy(plan.victim.pad), verifier=verifier)
    attack: Attack
    if defence.gradient_attack:
        attack = GRADIENT_ATTACKS[defence.gradient_attack](GainBudget(settings.epsilon), settings.pgd_steps)
        attack = replace(attack, surrogate=student.victim if student else None)
    else:
        generator = copy.deepcopy(student.generator) if student else trainer.new(Generator)
        attack = Transform(generator)
        if defence.trains_generator:
            opponent = replace(student.victim, pad=victim.pad) if student else victim
            objectives.append(generator_objective(generator, opponent, plan.data, plan.ganba, student is None))
    adversary = partial(run_attack, attack, victim)
    objectives.append(pad_objective(victim.pad, plan.data, plan.batch_size, settings.learning_rate, adversary))
    if verifier and plan.speakers:
        objectives.append(continued_speaker_objective(verifier, *plan.speakers, settings.steps, trainer))
    trainer.fit(objectives, settings.steps, lambda: dev_eer(victim.pad, plan.data))
    if verifier and plan.speakers and trainer.processes.is_first:
        fit_back_ends(verifier, *plan.speakers, trainer)
    return victim
