"""Random blurs of a spectrogram. Smoothing away a vocoder's roughness is the first thing that a generator learns."""

import torch
from torch import Tensor
from torch.nn import functional

from ganba.features.clips import Audio, Reshaped

REACH = 2
WIDTHS = (0.3, 2.0)
# Below zero it sharpens.
AMOUNTS = (-0.3, 0.9)
# Near zero it averages log power, and at one it averages power.
EXPONENTS = (0.02, 1.0)


def blurred(audio: Audio) -> Reshaped:
    """Move each bin towards a mean of its neighbours, with a kernel for each clip."""
    spectrograms = audio.spectrogram.features
    count, offsets = len(spectrograms), torch.arange(-REACH, REACH + 1, device=spectrograms.device)

    def drawn(limits: tuple[float, float]) -> Tensor:
        return spectrograms.new_empty(count, 1, 1).uniform_(*limits)

    kernels = (-((offsets[:, None] / drawn(WIDTHS)) ** 2) - (offsets / drawn(WIDTHS)) ** 2).exp()
    kernels *= torch.rand_like(kernels) ** 3
    kernels[:, REACH, REACH] = 0
    kernels /= kernels.sum((1, 2), keepdim=True)
    exponents = drawn(EXPONENTS)
    with torch.autocast(spectrograms.device.type, enabled=False):
        padded = functional.pad((spectrograms * exponents).exp()[None], (REACH,) * 4, mode="replicate")
        smooth = functional.conv2d(padded, kernels[:, None], groups=count)[0].log() / exponents
    return Reshaped(audio, (smooth - spectrograms) * drawn(AMOUNTS))
