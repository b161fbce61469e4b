"""PGD in bfloat16 beside float32, on a workspace's own PAD and dev spoofs: its speed, and its strength."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch

from benchmarks.timing import Inputs, Row, best_seconds
from ganba.allocator import reuse_freed_memory
from ganba.attacks.attack import run_attack
from ganba.attacks.budgets import GainBudget
from ganba.attacks.gradient import pgd
from ganba.attacks.victim import Victim
from ganba.corpus.corpus import Corpus
from ganba.corpus.rows import spoof_rows
from ganba.device import pick_device
from ganba.evaluation.results import REFERENCE_EPSILON
from ganba.features.batches import over_clips
from ganba.features.clips import Audio
from ganba.models.pad.loading import load_detector
from ganba.pipeline.layout import PAD_WEIGHTS, Workspace
from ganba.pipeline.own_models import own_code

Perturb = Callable[[Audio], Audio]
SPOOFS, STEPS = 16, 30


def rows(inputs: Inputs) -> Iterator[Row]:
    reuse_freed_memory()
    workspace, device = Workspace(inputs.workspace), pick_device()
    corpus, params = Corpus(workspace.data("corpus")), workspace.params
    pad = load_detector(workspace.models(params.seeds[0], "pads", params.pads[0], PAD_WEIGHTS), own_code(params))
    victim = Victim(pad.to(device).requires_grad_(False))
    attack, spoofs, gains = pgd(GainBudget(REFERENCE_EPSILON), STEPS), spoof_rows(corpus, "dev", SPOOFS), {}

    def measure(name: str, perturb: Perturb) -> None:
        torch.manual_seed(0)
        rises = over_clips(lambda c: pad.score(perturb(c)) - pad.score(c), corpus.audio, spoofs, device, "")
        gains[name] = np.mean(rises)

    attacks: dict[str, Perturb] = {
        "float32": lambda audio: attack.perturb(victim, audio, None),
        "ganba": partial(run_attack, attack, victim),
    }
    taken = best_seconds({name: partial(measure, name, perturb) for name, perturb in attacks.items()}, 1)
    note = f"Scores rise by {gains['ganba']:.2f}, and by {gains['float32']:.2f} in float32"
    yield Row(f"PGD-{STEPS}", "Python", f"{len(spoofs)} spoofs", taken["ganba"], "float32", taken["float32"], note)
