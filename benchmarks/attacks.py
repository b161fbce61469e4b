"""PGD in bfloat16 beside float32, on a workspace's own PAD and dev spoofs: its speed, and its strength."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from benchmarks.timing import Inputs, Row, best_seconds
from ganba.attacks.gradient import pgd
from ganba.corpus.corpus import Corpus
from ganba.device import pick_device, reuse_freed_memory
from ganba.evaluation.attacking import Perturb, by_gradient, spoof_rows
from ganba.evaluation.results import REFERENCE_EPSILON
from ganba.evaluation.scoring import over_clips
from ganba.models.pad.detector import Pad
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_files import PAD_WEIGHTS

SPOOFS, STEPS = 16, 30


def rows(inputs: Inputs) -> Iterator[Row]:
    reuse_freed_memory()
    workspace, device = Workspace(inputs.workspace), pick_device()
    corpus, params = Corpus(workspace.data("corpus")), workspace.params
    pad = Pad.load(workspace.models(params.seeds[0], "pads", params.pads[0], PAD_WEIGHTS)).to(device)
    attack, spoofs, gains = pgd(REFERENCE_EPSILON, STEPS), spoof_rows(corpus, "dev", SPOOFS), {}

    def measure(name: str, perturb: Perturb) -> None:
        torch.manual_seed(0)
        rises = over_clips(lambda c: pad.score(c.replaced(perturb(c))) - pad.score(c), corpus.audio, spoofs, device, "")
        gains[name] = np.mean(rises)

    attacks: dict[str, Perturb] = {
        "float32": lambda clips: attack(lambda features: pad.score(clips.replaced(features)), clips.features),
        "ganba": by_gradient(attack, pad),
    }
    taken = best_seconds({name: partial(measure, name, perturb) for name, perturb in attacks.items()}, 1)
    note = f"Scores rise by {gains['ganba']:.2f}, and by {gains['float32']:.2f} in float32"
    yield Row(f"PGD-{STEPS}", "Python", f"{len(spoofs)} spoofs", taken["ganba"], "float32", taken["float32"], note)
