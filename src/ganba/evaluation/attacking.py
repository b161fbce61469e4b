"""Making each adversarial example once, and keeping only what the victims make of it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ganba.attacks.generator import Generator
from ganba.attacks.gradient import GradientAttack
from ganba.corpus.corpus import Corpus
from ganba.device import mixed_precision
from ganba.evaluation.scoring import over_clips, sample_rows
from ganba.evaluation.tandem import Changed
from ganba.features.asv_mfcc import frame_mask
from ganba.features.clips import Clips
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Pad

Perturb = Callable[[Clips], Tensor]


def by_gradient(attack: GradientAttack, pad: Pad) -> Perturb:
    def perturb(clips: Clips) -> Tensor:
        with mixed_precision(clips.features.device):
            return attack(lambda features: pad.score(clips.replaced(features)), clips.features)

    return perturb


def by_generator(generator: Generator) -> Perturb:
    def perturb(clips: Clips) -> Tensor:
        with mixed_precision(clips.features.device):
            return generator(clips.features)

    return perturb


def spoof_rows(corpus: Corpus, split: str, count: int | None) -> np.ndarray:
    """The spoofs to attack: all of them, or a fixed subset."""
    rows = corpus.rows(split)
    return sample_rows(rows[~corpus.is_bonafide[rows]], count)


def change_size(before: Clips, after: Clips) -> Tensor:
    """[batch]: the RMS difference of two spectrograms."""
    squares = (after.features - before.features).square().mean(2) * frame_mask(*before)
    return (squares.sum(1) / before.frames).sqrt()


def attack_rows(
    perturb: Perturb,
    victims: Sequence[tuple[Pad, Verifier]],
    corpus: Corpus,
    rows: np.ndarray,
    device: torch.device,
    description: str,
) -> list[Changed]:
    """One outcome per victim. Victims that share a verifier share its work."""
    verifiers = list(dict.fromkeys(verifier for _, verifier in victims))

    def outcome(clips: Clips) -> Tensor:
        attacked = clips.replaced(perturb(clips))
        sizes = change_size(clips, attacked)
        scores = torch.stack([pad.score(attacked) for pad, _ in victims], dim=1)
        return torch.cat([sizes[:, None], scores, *(verifier.embed(attacked) for verifier in verifiers)], dim=1)

    edges = np.cumsum([1, len(victims), *(verifier.size for verifier in verifiers)])[:-1]
    sizes, scores, *embeddings = np.split(over_clips(outcome, corpus.audio, rows, device, description), edges, axis=1)
    return [
        Changed(rows, scores[:, index], embeddings[verifiers.index(verifier)], sizes[:, 0])
        for index, (_, verifier) in enumerate(victims)
    ]
