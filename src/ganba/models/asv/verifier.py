"""The whole speaker verifier: an embedder, centring, LDA, length normalisation and the back ends."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.features.clips import Audio
from ganba.models.asv.bvector import BVector
from ganba.models.asv.embedder import COMPACT_TDNN, CompactXVector, Embedder, ForeignEmbedder, XVector
from ganba.models.asv.plda import Plda
from ganba.models.foreign import ForeignGraph, ForeignModule
from ganba.models.own import OwnCode
from ganba.storage import load_tensors, restore, save_tensors

BACK_ENDS: dict[str, Callable[[int], nn.Module]] = {
    "plda": Plda,
    "bvector": BVector,
    "cosine": lambda size: nn.CosineSimilarity(dim=-1),
}


def normalise_length(vectors: Tensor) -> Tensor:
    """Scale so that the components have unit mean square."""
    return functional.normalize(vectors, dim=-1) * vectors.shape[-1] ** 0.5


class Verifier(nn.Module):
    """Until they are fitted, its centring and LDA change nothing.

    `from_telephone`, [size + 1, size], is an affine map that takes a telephone clip's embedding to a wide-band one.
    """

    centre: Tensor
    lda: Tensor
    from_telephone: Tensor | None

    def __init__(self, embedder: Embedder, size: int | None = None) -> None:
        super().__init__()
        self.embedder, self.size = embedder, size or embedder.width
        self.register_buffer("centre", torch.zeros(embedder.width))
        self.register_buffer("lda", torch.eye(embedder.width, self.size))
        self.register_buffer("from_telephone", None)
        self.back_ends = nn.ModuleDict({name: make(self.size) for name, make in BACK_ENDS.items()})

    def project(self, vectors: Tensor) -> Tensor:
        return normalise_length(((vectors - self.centre) @ self.lda).float())

    def embed(self, audio: Audio) -> Tensor:
        """[batch, size]: what the back ends compare and voiceprints average."""
        embeddings = self.project(self.embedder(audio))
        if self.from_telephone is None:
            return embeddings
        widened = normalise_length((embeddings @ self.from_telephone[:-1] + self.from_telephone[-1]).float())
        return torch.where(audio.is_telephone[:, None], widened, embeddings)

    def compare(self, back_end: str, voiceprints: Tensor, embeddings: Tensor) -> Tensor:
        return self.back_ends[back_end](normalise_length(voiceprints), embeddings)

    def identity(self) -> str:
        """A name for the weights that make embeddings. A voiceprint outlives a change of PAD or back end."""
        weights = [self.centre, self.lda, *(tensor for _, tensor in sorted(self.embedder.state_dict().items()))]
        weights += [] if self.from_telephone is None else [self.from_telephone]
        content = b"".join(tensor.cpu().flatten().view(torch.uint8).numpy().tobytes() for tensor in weights)
        # Their code makes embeddings too, and is not among the weights.
        sketches = [part.behaviour() for part in self.modules() if isinstance(part, ForeignModule)]
        return hashlib.sha256(content + "".join(map(str, sketches)).encode()).hexdigest()[:16]

    def save(self, path: Path) -> None:
        save_tensors(path, self.state_dict(), self.embedder.description | {"size": self.size})

    @classmethod
    def load(cls, path: Path, own: OwnCode | None = None) -> "Verifier":
        weights, described = load_tensors(path)
        # Format 1 knew no other embedder, and kept the TDNN at the top.
        weights = {f"embedder.{name}" if name.startswith("tdnn.") else name: value for name, value in weights.items()}
        embedder: Embedder
        if address := described.get("address"):
            embedder = ForeignEmbedder(ForeignModule(address, (own or OwnCode()).build(address)))
        elif name := described.get("graph"):
            embedder = ForeignEmbedder(ForeignGraph(name, weights["embedder.foreign.graph"].numpy().tobytes()))
        elif described.get("network") == COMPACT_TDNN:
            embedder = CompactXVector(described["width"])
        else:
            embedder = XVector(described["width"], described.get("speech_only", False))
        verifier = cls(embedder, described["size"])
        verifier.back_ends["plda"].register_buffer("cohort", weights.get("back_ends.plda.cohort"))
        verifier.from_telephone = weights.get("from_telephone")
        return restore(verifier, weights, path)
