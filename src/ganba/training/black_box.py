"""Black-box GANBA: a student learns the teacher's decisions, in turn with a generator that attacks the student."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ganba.attacks.attack import Transform, run_attack
from ganba.attacks.generator import Generator
from ganba.attacks.teacher import Teacher
from ganba.attacks.victim import Victim
from ganba.features.batches import batches, over_clips
from ganba.models.asv.bvector import BVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Detector
from ganba.models.pad.loading import load_detector
from ganba.settings import GanbaSettings, PadSettings, StudentSettings
from ganba.training.asv import PAIRS_PER_STEP, Pairs, pair_objective
from ganba.training.crops import TrainCrops
from ganba.training.generators import generator_objective
from ganba.training.loop import Draw, Objective, Trainer
from ganba.training.pad import WEIGHT_DECAY, classification_loss

ENROLMENT_CLIPS = 5
IMPOSTOR_CLAIMS = 3
# On much less speech the teacher's ASV rejects even the right speaker.
QUERY_FRAMES = 250


@dataclass(frozen=True)
class Student:
    """What the attacker ends up with."""

    pad: Detector
    verifier: Verifier
    generator: Generator

    @property
    def victim(self) -> Victim:
        return Victim(self.pad, self.verifier, "bvector")

    def save(self, folder: Path) -> None:
        self.pad.save(folder / "pad.safetensors")
        self.verifier.save(folder / "asv.safetensors")
        self.generator.save(folder / "generator.safetensors")

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Student":
        return cls(
            load_detector(folder / "pad.safetensors").to(device),
            Verifier.load(folder / "asv.safetensors").to(device),
            Generator.load(folder / "generator.safetensors").to(device),
        )


@dataclass(frozen=True)
class Accounts:
    """The train speakers, enrolled so that the attacker has identities to claim."""

    enrolment: list[np.ndarray]
    # Per corpus row, the index of its speaker's account, or -1.
    owners: np.ndarray

    @classmethod
    def of(cls, data: TrainCrops) -> "Accounts":
        speakers, owners, enrolment = data.corpus.speakers, np.full(len(data.corpus), -1), []
        for index, name in enumerate(np.setdiff1d(speakers[data.bonafide], [""])):
            owners[speakers == name] = index
            enrolment.append(data.bonafide[speakers[data.bonafide] == name][:ENROLMENT_CLIPS])
        return cls(enrolment, owners)

    def voiceprints(self, verifier: Verifier, data: TrainCrops) -> Tensor:
        means = [over_clips(verifier.embed, data.corpus.audio, rows, data.device, "enrol") for rows in self.enrolment]
        return torch.from_numpy(np.stack([embeddings.mean(0) for embeddings in means])).to(data.device)


def train_student(
    pad: Detector,
    teacher: Teacher,
    attacker_verifier: Verifier,
    data: TrainCrops,
    accounts: Accounts,
    pad_settings: PadSettings,
    ganba: GanbaSettings,
    settings: StudentSettings,
    trainer: Trainer,
) -> tuple[Student, int]:
    """Return the student, and the number of queries that it took."""
    student = Student(pad, copy.deepcopy(attacker_verifier), trainer.new(Generator))
    # Only the attacker's x-vectors are pretrained. Its b-vector starts afresh, on the teacher's answers.
    bvector = student.verifier.back_ends["bvector"] = BVector(student.verifier.size).to(trainer.device)

    rows = np.concatenate([data.bonafide, data.spoofs])
    rows = rows[accounts.owners[rows] >= 0]
    accepted = _ask(teacher, data, rows, accounts.owners[rows, None])[:, 0]
    pairs = _answered_pairs(teacher, student.verifier, data, accounts, rows, accepted, trainer.seeded())
    asked_before = int(teacher.queries)

    generating = generator_objective(student.generator, student.victim, data, ganba, is_white_box=False)
    objectives = [
        _imitation_objective(student, teacher, data, accounts, rows, accepted, pad_settings, ganba, settings),
        pair_objective(bvector, pairs),
        replace(generating, first_step=settings.warm_up_steps),
    ]
    trainer.fit(objectives, settings.warm_up_steps + settings.steps, also_keep=[teacher])
    return student, asked_before + (int(teacher.queries) - asked_before) * trainer.processes.count


def _ask(teacher: Teacher, data: TrainCrops, rows: np.ndarray, claims: np.ndarray) -> np.ndarray:
    answers = np.zeros(claims.shape, bool)
    for positions, audio in batches(data.corpus.audio, rows, data.device, "querying the teacher"):
        answers[positions] = teacher(audio, torch.tensor(claims[positions], device=data.device)).cpu().numpy()
    return answers


def _answered_pairs(
    teacher: Teacher,
    verifier: Verifier,
    data: TrainCrops,
    accounts: Accounts,
    rows: np.ndarray,
    accepted: np.ndarray,
    rng: np.random.Generator,
) -> Pairs:
    """Bona fide clips under their own and other identities, labelled by the teacher."""
    genuine = data.corpus.is_bonafide[rows]
    owners, count = accounts.owners[rows[genuine], None], len(accounts.enrolment)
    others = (owners + rng.integers(1, max(2, count), size=(len(owners), IMPOSTOR_CLAIMS))) % count
    claims = np.hstack([owners, others])
    answers = np.hstack([accepted[genuine, None], _ask(teacher, data, rows[genuine], others)])
    voiceprints = accounts.voiceprints(verifier, data)
    tests = torch.from_numpy(over_clips(verifier.embed, data.corpus.audio, rows[genuine], data.device, "x-vectors"))
    tests = tests.to(data.device)

    def pairs(rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        clip = rng.integers(len(claims), size=PAIRS_PER_STEP)
        claim = rng.integers(2, size=PAIRS_PER_STEP) * rng.integers(1, IMPOSTOR_CLAIMS + 1, size=PAIRS_PER_STEP)
        return voiceprints[claims[clip, claim]], tests[clip], torch.from_numpy(answers[clip, claim])

    return pairs


def _imitation_objective(
    student: Student,
    teacher: Teacher,
    data: TrainCrops,
    accounts: Accounts,
    rows: np.ndarray,
    accepted: np.ndarray,
    pad_settings: PadSettings,
    ganba: GanbaSettings,
    settings: StudentSettings,
) -> Objective:
    """Step 2 for the student's PAD. As in the paper, any rejection is put down to the teacher's PAD."""
    by_answer = [np.flatnonzero(accepted == answer) for answer in (True, False) if answer in accepted]
    pad, spoofs = student.pad, rows[~data.corpus.is_bonafide[rows]]

    def loss(module: nn.Module, draw: Draw) -> Tensor:
        half = draw.share(pad_settings.batch_size // 2)
        chosen = np.concatenate([draw.rng.choice(group, half) for group in by_answer])
        windows = pad.front_end(data.crops(rows[chosen], pad.crop_samples(ganba.crop_frames), draw.rng))
        answers = torch.from_numpy(accepted[chosen]).to(data.device)
        if draw.step >= settings.warm_up_steps:
            sources = draw.rng.choice(spoofs, draw.share(ganba.batch_size))
            crops = data.crops(sources, pad.crop_samples(max(ganba.crop_frames, QUERY_FRAMES)), draw.rng)
            generated = run_attack(Transform(student.generator), student.victim, crops)
            claims = torch.tensor(accounts.owners[sources, None], device=data.device)
            windows = torch.cat([windows, pad.front_end(generated)[:, : ganba.crop_frames]])
            answers = torch.cat([answers, teacher(generated, claims)[:, 0]])
        return classification_loss(module(windows), answers)

    return Objective("student", student.pad, loss, pad_settings.learning_rate, weight_decay=WEIGHT_DECAY)
