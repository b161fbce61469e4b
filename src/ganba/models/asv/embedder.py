"""A speaker model: audio to a vector."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.errors import InputError
from ganba.features.asv_mfcc import AsvMfcc
from ganba.features.clips import Audio, Clips
from ganba.models.asv.tdnn import Tdnn
from ganba.models.foreign import Foreign, ForeignGraph


class Embedder(nn.Module):
    """`forward` takes `Audio` to [batch, width]. `description` is what is needed to build it again."""

    has_gradients = True

    def __init__(self, name: str, width: int, **description: Any) -> None:
        super().__init__()
        self.name, self.width, self.description = name, width, {"width": width, **description}


class XVector(Embedder):
    def __init__(self, width: int) -> None:
        super().__init__("TDNN", width)
        self.mfcc, self.tdnn = AsvMfcc(), Tdnn(width)

    def forward(self, audio: Audio | Clips) -> Tensor:
        """It also takes its own cepstra, which training stores."""
        if isinstance(audio, Clips):
            return self.tdnn(audio)
        return self.tdnn(audio.spectrogram.replaced(self.mfcc(audio.spectrogram.features)))


class ForeignEmbedder(Embedder):
    """One of a fixed length is slid over the clip, and the directions of its windows are averaged."""

    def __init__(self, foreign: Foreign) -> None:
        if foreign.size < 2:
            raise InputError(f"{foreign.name} gives one number a clip. A speaker model must give an embedding.")
        super().__init__(
            foreign.name, foreign.size, **{"graph" if isinstance(foreign, ForeignGraph) else "address": foreign.name}
        )
        self.foreign, self.has_gradients = foreign, foreign.has_gradients

    def forward(self, audio: Audio) -> Tensor:
        pieces = map(self.foreign.over_windows, audio.unpadded())
        return torch.cat([(functional.normalize(each, dim=2) * weights[..., None]).sum(1) for each, weights in pieces])
