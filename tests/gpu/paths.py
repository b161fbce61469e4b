"""Each path that runs on the device, as a function of it. They give a tensor that depends on all of their work."""

from dataclasses import replace

import numpy as np
import torch

from ganba.attacks.attack import Transform, run_attack
from ganba.attacks.blur import blurred
from ganba.attacks.budgets import GainBudget, SampleBudget
from ganba.attacks.filter import UniversalFilter
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import adaptive_pgd, pgd
from ganba.attacks.query import QueryAttack
from ganba.attacks.victim import Bar, Victim
from ganba.export.screening import refusals
from ganba.features.batches import load_batch
from ganba.models.alignment import Alignment
from ganba.models.asv.embedder import CompactXVector, XVector
from ganba.models.asv.verifier import BACK_ENDS, Verifier
from ganba.settings import AsvSettings, GanbaSettings, RobustSettings
from ganba.training.asv import SpeakerData, speaker_objective
from ganba.training.crops import Pool, TrainCrops
from ganba.training.generators import generator_objective, on_spoofs, speaker_keeping_loss
from ganba.training.loop import Objective, Trainer
from ganba.training.pad import pad_objective
from ganba.training.robust import robust_objectives

ASV = AsvSettings("compact-tdnn", 16, 8, 40, 3, 8, 0.001, 0.1, 2, 0.5, 4)
ROBUST = RobustSettings("", 32, 25.0, 1, 16, 0.003, 2, 0.01, 0.3, 0.2, 0.2, 0.2, 0.2, 3, 0.2, 0, 0, 0.9, 0.5, 0.5, 0.5)


def new_verifier(kind, device):
    torch.manual_seed(0)
    verifier = Verifier(kind(16), 8).eval()
    verifier.back_ends["plda"].cohort = torch.randn(20, 8)
    return verifier.to(device)


def scoring(held, pad, device):
    audio, found = load_batch(held, np.arange(2), device), []
    for kind in (XVector, CompactXVector):
        verifier = new_verifier(kind, device)
        embeddings = verifier.embed(audio)
        found += [embeddings, *(verifier.compare(name, embeddings.flip(0), embeddings)[:, None] for name in BACK_ENDS)]
    score = Victim(pad.to(device), alignment=Alignment(2, 1, 1)).score(audio)
    return torch.cat([score[:, None], refusals(audio, ["wide"])[:, None], *found], dim=1)


def attacks(device):
    return {
        "waveform": adaptive_pgd(SampleBudget(0.01), 3),
        "gains": pgd(GainBudget(1.0), 3),
        "query": QueryAttack(SampleBudget(0.01), 2),
        "generator": Transform(Generator(epsilon=1.0).to(device), GainBudget(1.0)),
        "filter": Transform(UniversalFilter(1.0).to(device)),
        "blur": Transform(blurred),
    }


def attacking(held, pad, attack, device):
    audio, verifier = load_batch(held, np.arange(2), device), new_verifier(CompactXVector, device)
    victim = Victim(pad.to(device), verifier, "plda", audio_only=True, alignment=Alignment())
    return run_attack(attack, victim, audio, torch.ones(2, 8, device=device)).waveform


def objectives(corpus, pad, device):
    rows, trainer = np.arange(12), Trainer("test", device, 0)
    crops, victim = TrainCrops(corpus, rows, rows, device), Victim(pad.to(device), new_verifier(XVector, device))
    pools, speakers = [Pool([corpus.audio], rows, 1)], SpeakerData.of([corpus], 0.5)
    keeping = on_spoofs(
        lambda *sides: speaker_keeping_loss(Bar(), *sides), replace(victim, audio_only=True), crops, 2, 64
    )
    return [
        pad_objective(pad, crops, 4, 0.01),
        *robust_objectives(pad, crops, (pools, pools), ROBUST, trainer),
        generator_objective(Generator(), victim, crops, GanbaSettings(10, 1e-3, 3e-4, 32, 2, 1)),
        Objective("filter", UniversalFilter(1.0), keeping, 0.01),
        *(speaker_objective(new_verifier(kind, device), speakers, ASV) for kind in (XVector, CompactXVector)),
    ]
