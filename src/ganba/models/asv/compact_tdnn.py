"""An x-vector network for users' audio: cepstra with a floor for noise, and layers at half the frame rate."""

import torch
from torch import Tensor, nn

from ganba.features.asv_mfcc import take_frames
from ganba.features.clips import Clips, length_mask
from ganba.features.filter_banks import dct_matrix, kaldi_mel
from ganba.models.asv.tdnn import frame_layers, pooled_statistics

BANDS, CEPSTRA, LOWEST_HZ = 40, 30, 70.0
# Below the clip's mean power, so that faint noise and rounding count for little.
FLOOR = 10 ** (-33 / 10)
KERNELS, DILATIONS, STRIDE, CONTEXT_FRAMES = (5, 3, 3, 1, 1), (1, 1, 2, 1, 1), 2, 8


class CompactTdnn(nn.Module):
    """Spectrograms to [batch, width] x-vectors. A steady filter changes little, as each band loses its mean."""

    mel: Tensor
    dct: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mel", torch.from_numpy(kaldi_mel(BANDS, LOWEST_HZ)), persistent=False)
        # Higher cepstra vary less, and the lifter evens that out.
        lifter = (torch.arange(CEPSTRA) + 1.0).sqrt() / 4
        self.register_buffer("dct", torch.from_numpy(dct_matrix(BANDS, CEPSTRA)) * lifter, persistent=False)
        self.body = frame_layers((CEPSTRA, width, width, width, width, 3 * width), KERNELS, DILATIONS, STRIDE)
        self.embedding = nn.Linear(6 * width, width)
        self.to(memory_format=torch.channels_last)

    def forward(self, clips: Clips) -> Tensor:
        spectrogram, frames = clips
        with torch.autocast(frames.device.type, enabled=False):
            # The cap keeps an unbounded attack finite.
            power, weights = spectrogram.clamp(max=40.0).exp() @ self.mel, (clips.mask() / frames[:, None])[:, None]
            levels = (power / (weights @ power).mean(2, keepdim=True) + FLOOR).log()
            levels = (levels - weights @ levels) @ self.dct
        positions = torch.arange(levels.shape[1] + 2 * CONTEXT_FRAMES, device=frames.device) - CONTEXT_FRAMES
        inputs = take_frames(levels, torch.minimum(positions.clamp(min=0)[None], frames[:, None] - 1))
        hidden = self.body(inputs[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        inside = length_mask((frames + STRIDE - 1) // STRIDE, hidden.shape[1]).float()
        return self.embedding(pooled_statistics(hidden, inside)).float()
