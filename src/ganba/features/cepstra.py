"""What the cepstral front ends share: their input contract, the power floor, and filter-bank cepstra."""

import math

import torch
from torch import Tensor
from torchaudio.functional import create_dct

from ganba import SAMPLE_RATE
from ganba.errors import InputError

SHORTEST_CLIP = SAMPLE_RATE // 10
# The challenge baselines add the double-precision epsilon before taking a logarithm.
POWER_FLOOR = 2.0**-52
HOP = 160
FFT_SIZE = 512
FFT_BINS = FFT_SIZE // 2 + 1


def check_waveform(waveform: Tensor) -> None:
    if waveform.ndim != 1 or waveform.dtype not in (torch.float32, torch.float64):
        raise InputError(
            f"Expected one mono clip as float32 or float64 [samples], got {waveform.dtype} {list(waveform.shape)}."
        )
    if len(waveform) < SHORTEST_CLIP:
        raise InputError(f"The clip has {len(waveform)} samples; cepstra need at least {SHORTEST_CLIP} (0.1 s).")


def filter_bank_cepstra(waveform: Tensor, window_size: int, filters: Tensor, coefficients: int) -> Tensor:
    """Orthonormal DCT of the natural-log energies of `filters` `[FFT_BINS, bands]`, on Hamming frames every 10 ms.

    Zeros complete the last frame, so every sample is heard.
    """
    hops = math.ceil((len(waveform) - window_size) / HOP)
    padded = torch.nn.functional.pad(waveform, (0, hops * HOP + window_size - len(waveform)))
    window = torch.hamming_window(window_size, periodic=False, dtype=waveform.dtype, device=waveform.device)
    spectrum = torch.fft.rfft(padded.unfold(0, window_size, HOP) * window, n=FFT_SIZE)
    energies = (spectrum.real.square() + spectrum.imag.square()) @ filters.to(waveform)
    return (energies + POWER_FLOOR).log() @ create_dct(coefficients, filters.shape[1], "ortho").to(waveform)
