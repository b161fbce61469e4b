"""Loading the systems that earlier stages trained."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch

from ganba.evaluation.results import NONE, PAPER, SEARCHED, Labels
from ganba.evaluation.tandem import Tandem
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Pad
from ganba.pipeline.job import Job
from ganba.pipeline.model_files import ASV_WEIGHTS, EMBEDDINGS, PAD_SCORES, PAD_WEIGHTS


@dataclass(frozen=True)
class System:
    labels: Labels
    pad: Pad
    tandem: Tandem

    @property
    def verifier(self) -> Verifier:
        return self.tandem.verifier


def load_tandem(
    job: Job, pad_scores: np.ndarray, back_end: str, asv_folder: Path | None = None, is_adaptive: bool = False
) -> Tandem:
    verifier, embeddings = _shared_verifier(job.reading(asv_folder or job.models("asv")), job.device)
    return Tandem(job.corpus, pad_scores, verifier, back_end, embeddings, is_adaptive)


@cache
def _shared_verifier(folder: Path, device: torch.device) -> tuple[Verifier, np.ndarray]:
    return Verifier.load(folder / ASV_WEIGHTS).to(device), np.load(folder / EMBEDDINGS, mmap_mode="r")


def load_systems(job: Job, defence: str = NONE) -> list[System]:
    """The first PAD and back end under a defence, and then any version of it with a searched training ε."""
    back_end = job.params.back_ends[0]
    folder = job.models("pads", job.params.pads[0]) if defence == NONE else job.models("defences", defence)
    # The white-box GANBA defence always trains with the search's α and β.
    versions = [(SEARCHED if defence == "ganba" else PAPER, folder)]
    versions += [(SEARCHED, folder / SEARCHED)] if (folder / SEARCHED).exists() else []
    systems = []
    for setting, path in versions:
        pad = Pad.load(job.reading(path) / PAD_WEIGHTS).to(job.device)
        labels = Labels(pad.spec.architecture, back_end, defence=defence, defence_setting=setting)
        own_asv = path if (path / ASV_WEIGHTS).exists() else None
        tandem = load_tandem(
            job, np.load(path / PAD_SCORES), back_end, own_asv, defence in job.params.adaptive_defences
        )
        systems.append(System(labels, pad, tandem))
    return systems


def load_system(job: Job, defence: str = NONE) -> System:
    return load_systems(job, defence)[0]


def search_winners(job: Job) -> dict[str, float]:
    """`alpha`, `beta` and `epsilon`."""
    return json.loads(job.results("search", "winners.json").read_bytes())
