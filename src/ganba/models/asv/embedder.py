"""A speaker model: audio to a vector."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ganba.errors import InputError
from ganba.features.asv_mfcc import AsvMfcc
from ganba.features.clips import Audio, Clips
from ganba.features.conditions import bin_hertz, telephone_loss
from ganba.models.asv.compact_tdnn import CompactTdnn
from ganba.models.asv.tdnn import Tdnn
from ganba.models.foreign import Foreign, ForeignGraph

COMPACT_TDNN = "compact-tdnn"


class Embedder(nn.Module):
    """`forward` takes `Audio` to [batch, width]. `description` is what is needed to build it again."""

    has_gradients = True

    def __init__(self, name: str, width: int, **description: Any) -> None:
        super().__init__()
        self.name, self.width, self.description = name, width, {"width": width, **description}


class XVector(Embedder):
    """The paper's, on cepstra. With `speech_only`, it is given `Audio.speech`, as our hardened PAD is."""

    def __init__(self, width: int, speech_only: bool = False) -> None:
        super().__init__("TDNN", width, speech_only=speech_only)
        self.mfcc, self.tdnn, self.speech_only = AsvMfcc(), Tdnn(width), speech_only

    def forward(self, audio: Audio | Clips) -> Tensor:
        """It also takes the spectrograms that training has varied."""
        clips = audio if isinstance(audio, Clips) else (audio.speech if self.speech_only else audio).spectrogram
        return self.tdnn(clips.replaced(self.mfcc(clips.features)))


class CompactXVector(Embedder):
    def __init__(self, width: int) -> None:
        super().__init__("compact TDNN", width, network=COMPACT_TDNN)
        self.network = CompactTdnn(width)

    def forward(self, audio: Audio | Clips) -> Tensor:
        """Half of it is what a telephone would have left, so that enrolment and test may be in different bands."""
        clips = audio if isinstance(audio, Clips) else audio.speech.spectrogram
        if self.training:
            return self.network(clips)
        narrow = clips.features + telephone_loss(bin_hertz(clips.features.device))
        both = self.network(Clips(torch.cat([clips.features, narrow]), clips.frames.repeat(2)))
        return both.reshape(2, -1, self.width).mean(0)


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
