"""The log-power spectrogram that serves training, attacks and the ONNX graphs."""

from functools import reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ganba.features.frames import BINS, FFT_SAMPLES, HANN_WINDOW, HOP_SAMPLES, POWER_FLOOR, WINDOW_SAMPLES


def log_spectrogram(waveform: Tensor) -> Tensor:
    """[batch, samples] to [batch, frames, 256]. Frames lie wholly inside the clip, so padding changes none."""
    return power_spectrogram(waveform).log()


def power_spectrogram(waveform: Tensor) -> Tensor:
    if torch.onnx.is_in_onnx_export():
        # ONNX Runtime's strided convolution is much faster than its STFT operator.
        parts = functional.conv1d(waveform[:, None], _fourier_kernels(), stride=HOP_SAMPLES).transpose(1, 2)
        real, imaginary = (parts * parts).chunk(2, dim=-1)
    else:
        window = torch.hann_window(WINDOW_SAMPLES, dtype=waveform.dtype, device=waveform.device)
        spectrum = torch.fft.rfft(waveform.unfold(-1, WINDOW_SAMPLES, HOP_SAMPLES) * window, FFT_SAMPLES)
        # Squared while they are side by side in memory, which vectorises.
        real, imaginary = torch.view_as_real(spectrum)[..., :BINS, :].square().unbind(-1)
    # A clamp, because the ONNX optimiser deletes the addition of a small constant.
    return (real + imaginary).clamp(min=POWER_FLOOR)


def overlap_add(frames: Tensor, samples: int) -> Tensor:
    """[batch, frames, 400] to [batch, samples]. Three shifted sums are several times faster than `fold`."""
    hops = -(-WINDOW_SAMPLES // HOP_SAMPLES)
    parts = functional.pad(frames, (0, hops * HOP_SAMPLES - WINDOW_SAMPLES)).split(HOP_SAMPLES, dim=2)
    summed = reduce(torch.add, (functional.pad(part, (0, 0, hop, hops - hop)) for hop, part in enumerate(parts)))
    return summed.flatten(1)[:, :samples]


def _fourier_kernels() -> Tensor:
    angles = 2 * np.pi * np.outer(np.arange(BINS), np.arange(WINDOW_SAMPLES)) / FFT_SAMPLES
    kernels = np.concatenate([np.cos(angles), np.sin(angles)]) * HANN_WINDOW
    return torch.from_numpy(kernels[:, None].astype(np.float32))
