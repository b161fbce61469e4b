"""Turning a perturbed spectrogram back into audio."""

import torch
from torch import Tensor
from torch.nn import functional

from ganba.features.asv_mfcc import frame_mask
from ganba.features.clips import Audio
from ganba.features.spectrogram import FFT_SAMPLES, HOP_SAMPLES, WINDOW_SAMPLES


def resynthesise(audio: Audio, attacked: Tensor) -> Audio:
    """16-bit audio with the original's phases and the attacked spectrogram's magnitudes, by weighted overlap-add."""
    original, window = audio.spectrogram(), torch.hann_window(WINDOW_SAMPLES, device=attacked.device)
    inside = frame_mask(*original)[..., None]
    gains = ((attacked - original.features) / 2).clamp(max=15).expm1() * inside
    # The spectrogram has no Nyquist bin, so that one follows its neighbour.
    gains = functional.pad(gains, (0, 1), mode="replicate")
    spectrum = torch.fft.rfft(audio.waveform.unfold(1, WINDOW_SAMPLES, HOP_SAMPLES) * window, FFT_SAMPLES)
    change = torch.fft.irfft(spectrum * gains, FFT_SAMPLES)[..., :WINDOW_SAMPLES]

    def overlap_add(frames: Tensor) -> Tensor:
        size = (1, audio.waveform.shape[1])
        return functional.fold(frames.transpose(1, 2), size, (1, WINDOW_SAMPLES), stride=(1, HOP_SAMPLES))[:, 0, 0]

    # The clamp fades the change out at the ends, where the windows barely cover the clip.
    weights = overlap_add(window.square() * inside).clamp(min=0.1)
    return audio.replaced(audio.waveform + overlap_add(change * window) / weights).rounded()
