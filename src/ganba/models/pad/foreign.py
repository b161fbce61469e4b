"""Someone else's detector: a network from a waveform to one score."""

import torch
from torch import Tensor

from ganba.errors import InputError
from ganba.features.clips import Audio
from ganba.models.foreign import LEAST_SAMPLES, Foreign
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.windows import pooled_margins


class ForeignDetector(Detector):
    """One of any length scores the whole clip. One of a fixed length is slid over it, as ours are."""

    def __init__(self, spec: PadSpec, foreign: Foreign) -> None:
        super().__init__(spec)
        if foreign.size != 1:
            raise InputError(
                f"{foreign.name} gives {foreign.size} numbers a clip. It must give one, higher for bona fide speech: "
                "from two logits, return the bona fide one less the other."
            )
        self.foreign, self.has_gradients = foreign, foreign.has_gradients

    def crop_samples(self, frames: int | None = None) -> int:
        return self.foreign.window or max(super().crop_samples(frames), LEAST_SAMPLES)

    def front_end(self, crops: Audio) -> Tensor:
        return crops.waveform

    def forward(self, crops: Tensor) -> Tensor:
        return self.foreign(crops)[:, 0]

    def score(self, audio: Audio) -> Tensor:
        audio = self.heard(audio)
        # A CPU spares itself the padding. Elsewhere one large batch is faster, or the only form that can be exported.
        if self.foreign.window and (audio.waveform.is_cuda or torch.onnx.is_in_onnx_export()):
            return pooled_margins(*self.foreign.over_windows(audio.waveform, audio.lengths), self.spread_penalty)
        pieces = map(self.foreign.over_windows, audio.unpadded())
        return torch.cat([pooled_margins(*piece, self.spread_penalty) for piece in pieces])
