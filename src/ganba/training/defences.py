"""The defences. Each is a list of objectives that carries on from the trained PAD."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ganba.attacks.gradient import GRADIENT_ATTACKS
from ganba.evaluation.pad_scores import dev_eer
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Pad
from ganba.settings import AsvSettings, DefenceSettings, GanbaSettings
from ganba.training.asv import SpeakerData, continued_speaker_objective, fit_back_ends
from ganba.training.black_box import Student, black_box_loss
from ganba.training.crops import TrainCrops
from ganba.training.loop import Objective, Trainer
from ganba.training.pad import Adversary, pad_objective
from ganba.training.white_box import generator_objective, new_generator, white_box_loss


@dataclass(frozen=True)
class Hardening:
    """What a defence may draw on. It needs `student` if it is a black-box one, and `speakers` to train the ASV."""

    pad: Pad
    verifier: Verifier
    data: TrainCrops
    batch_size: int
    settings: DefenceSettings
    ganba: GanbaSettings
    trainer: Trainer
    student: Student | None = None
    speakers: tuple[SpeakerData, AsvSettings] | None = None

    def against(self, adversary: Adversary) -> Objective:
        return pad_objective(self.pad, self.data, self.batch_size, self.settings.learning_rate, adversary)

    @property
    def attacker(self) -> Student:
        assert self.student is not None
        return self.student


def _ganba(job: Hardening) -> list[Objective]:
    generator = new_generator(job.trainer)
    loss = white_box_loss(job.pad, job.verifier, job.ganba)
    return [generator_objective(generator, loss, job.data, job.ganba), job.against(generator)]


def _ganba_black_box(job: Hardening) -> list[Objective]:
    generator = copy.deepcopy(job.attacker.generator)
    loss = black_box_loss(job.pad, job.attacker.verifier, job.ganba.beta)
    return [generator_objective(generator, loss, job.data, job.ganba), job.against(generator)]


def _gradient_examples(name: str, job: Hardening) -> list[Objective]:
    attack = GRADIENT_ATTACKS[name](job.settings.epsilon, job.settings.pgd_steps)
    return [job.against(partial(attack, job.attacker.pad.margin))]


DEFENCES: dict[str, Callable[[Hardening], list[Objective]]] = {
    "ganba": _ganba,
    "ganba-black-box": _ganba_black_box,
    "adv-fgsm": partial(_gradient_examples, "fgsm"),
    "adv-pgd": partial(_gradient_examples, "pgd"),
    "adv-ganba": lambda job: [job.against(job.attacker.generator)],
}


def harden(defence: str, job: Hardening) -> tuple[Pad, Verifier]:
    """Return hardened copies. The verifier is the one given, unless the job has `speakers` to train it further."""
    job = replace(
        job, pad=copy.deepcopy(job.pad), verifier=copy.deepcopy(job.verifier) if job.speakers else job.verifier
    )
    objectives = DEFENCES[defence](job)
    if job.speakers:
        objectives.append(continued_speaker_objective(job.verifier, *job.speakers, job.settings.steps, job.trainer))
    job.trainer.fit(objectives, job.settings.steps, lambda: dev_eer(job.pad, job.data.corpus, job.trainer.device))
    if job.speakers and job.trainer.processes.is_first:
        fit_back_ends(job.verifier, *job.speakers, job.trainer)
    return job.pad, job.verifier
