"""The x-vector network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ganba.features.asv_mfcc import remove_sliding_mean, take_frames, voice_activity
from ganba.features.clips import Clips
from ganba.features.filter_banks import KALDI_CEPSTRA

KERNELS = (5, 3, 3, 1, 1)
DILATIONS = (1, 2, 3, 1, 1)
CONTEXT_FRAMES = sum(kernel // 2 * dilation for kernel, dilation in zip(KERNELS, DILATIONS, strict=True))
CEPSTRAL_SPREAD = 10.0
# Silent frames keep a trace of weight, so a clip without speech still has a finite x-vector.
SILENT_WEIGHT = 1e-4


class Tdnn(nn.Module):
    """Cepstra to [batch, width] x-vectors. At width 512, the pooled layer has the recipe's 1,500 channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = (KALDI_CEPSTRA, width, width, width, width, width * 1500 // 512)
        self.body = frame_layers(widths, KERNELS, DILATIONS)
        self.embedding = nn.Linear(2 * widths[-1], width)
        self.to(memory_format=torch.channels_last)

    def forward(self, clips: Clips) -> Tensor:
        cepstra, frames = clips
        positions = torch.arange(cepstra.shape[1] + 2 * CONTEXT_FRAMES, device=frames.device) - CONTEXT_FRAMES
        edges_repeated = torch.minimum(positions.clamp(min=0)[None], frames[:, None] - 1)
        inputs = take_frames(remove_sliding_mean(cepstra, frames), edges_repeated) / CEPSTRAL_SPREAD
        hidden = self.body(inputs[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]

        weights = voice_activity(cepstra, frames).clamp(min=SILENT_WEIGHT) * clips.mask()
        return self.embedding(pooled_statistics(hidden, weights)).float()


def frame_layers(widths: Sequence[int], kernels: Sequence[int], dilations: Sequence[int], stride: int = 1) -> nn.Module:
    layers: list[nn.Module] = []
    # Two-dimensional layers of height one, because only they have channels-last kernels.
    for incoming, outgoing, kernel, dilation in zip(widths[:-1], widths[1:], kernels, dilations, strict=True):
        convolution = nn.Conv2d(incoming, outgoing, (1, kernel), (1, 1 if layers else stride), dilation=(1, dilation))
        layers += [convolution, nn.ReLU(inplace=True), nn.BatchNorm2d(outgoing)]
    return nn.Sequential(*layers)


def pooled_statistics(hidden: Tensor, weights: Tensor) -> Tensor:
    """The weighted mean and deviation of [batch, frames, width]."""
    weights = (weights / weights.sum(1, keepdim=True))[:, None]
    mean = weights @ hidden
    variance = weights @ (hidden - mean).square()
    return torch.cat([mean, variance.clamp(min=1e-5).sqrt()], dim=2)[:, 0]
