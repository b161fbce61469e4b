"""The whole speaker verifier: cepstra, x-vector, centring, LDA, length normalisation and a back end."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.features.asv_mfcc import AsvMfcc
from ganba.features.clips import Clips
from ganba.models.asv.bvector import BVector
from ganba.models.asv.plda import Plda
from ganba.models.asv.tdnn import Tdnn
from ganba.storage import load_tensors, save_tensors

BACK_ENDS: dict[str, Callable[[int], nn.Module]] = {"plda": Plda, "bvector": BVector}


def normalise_length(vectors: Tensor) -> Tensor:
    """Scale so that the components have unit mean square."""
    return functional.normalize(vectors, dim=-1) * vectors.shape[-1] ** 0.5


class Verifier(nn.Module):
    centre: Tensor
    lda: Tensor

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.width, self.size = width, size
        self.mfcc = AsvMfcc()
        self.tdnn = Tdnn(width)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("lda", torch.eye(width, size))
        self.back_ends = nn.ModuleDict({name: make(size) for name, make in BACK_ENDS.items()})

    def x_vector(self, clips: Clips) -> Tensor:
        """Spectrograms to [batch, width]."""
        return self.tdnn(clips.replaced(self.mfcc(clips.features)))

    def project(self, x_vectors: Tensor) -> Tensor:
        return normalise_length(((x_vectors - self.centre) @ self.lda).float())

    def embed(self, clips: Clips) -> Tensor:
        """Spectrograms to [batch, size]: what the back ends compare and voiceprints average."""
        return self.project(self.x_vector(clips))

    def compare(self, back_end: str, voiceprints: Tensor, embeddings: Tensor) -> Tensor:
        return self.back_ends[back_end](normalise_length(voiceprints), embeddings)

    def save(self, path: Path) -> None:
        save_tensors(path, self.state_dict(), {"width": self.width, "size": self.size})

    @classmethod
    def load(cls, path: Path) -> "Verifier":
        """The saved verifier, frozen."""
        weights, shape = load_tensors(path)
        verifier = cls(**shape)
        verifier.load_state_dict(weights)
        return verifier.eval().requires_grad_(False)
