"""Constant-Q cepstral coefficients."""

from functools import cache

import numpy as np
import torch
from scipy.fft import idct
from scipy.interpolate import CubicSpline
from torch import Tensor

from ganba import SAMPLE_RATE
from ganba.features.cepstra import POWER_FLOOR, check_waveform
from ganba.features.deltas import with_deltas

Q = 2 ** (1 / 96) - 2 ** (-1 / 96)


def _centres_hz() -> np.ndarray:
    return 15.625 * 2 ** (np.arange(863) / 96)


@cache
def _projection(coefficients: int) -> Tensor:
    centres = _centres_hz()
    grid = np.arange(centres[0], centres[-1], 15.625 / 16)
    basis = idct(np.eye(coefficients, len(grid)), norm="ortho")
    return torch.from_numpy(basis @ CubicSpline(centres, np.eye(863))(grid))


def cqcc(waveform: Tensor, coefficients: int = 20) -> Tensor:
    check_waveform(waveform)
    seconds = len(waveform) / SAMPLE_RATE
    centres = torch.from_numpy(_centres_hz()).to(waveform.device)
    widths = (Q * (centres + 228.7) * seconds).round().clamp(min=4)
    frames = int(widths[-1])
    offsets = torch.arange(frames, device=waveform.device) - frames // 2
    windows = (torch.pi * (offsets / widths[:, None].float()).clamp(-0.5, 0.5)).cos().square()
    bins = ((centres * seconds).long()[:, None] + offsets).clamp(min=0)
    bands = torch.fft.ifft(torch.fft.rfft(waveform, norm="forward")[bins] * 2 * windows, norm="forward")
    log_power = (bands.abs().square() + POWER_FLOOR).log()
    return with_deltas((_projection(coefficients).to(waveform) @ log_power).T, reach=3)
