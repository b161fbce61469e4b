"""Every front end by name, behind one signature: 16 kHz `[samples]` to `[frames, coefficients]`."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ganba.corpus.store import PackedStore
from ganba.features.asv_mfcc import AsvMfcc
from ganba.features.batches import to_waveform
from ganba.features.cepstra import check_waveform
from ganba.features.cqcc import cqcc
from ganba.features.lfcc import lfcc
from ganba.features.mfcc import mfcc
from ganba.features.spectrogram import log_spectrogram
from ganba.progress import track


def _spectrogram(waveform: Tensor) -> Tensor:
    check_waveform(waveform)
    return log_spectrogram(waveform[None])[0]


@cache
def _asv_front_end(device: torch.device) -> AsvMfcc:
    return AsvMfcc().to(device)


def _asv_mfcc(waveform: Tensor) -> Tensor:
    return _asv_front_end(waveform.device)(_spectrogram(waveform)[None])[0]


EXTRACTORS: dict[str, Callable[[Tensor], Tensor]] = {
    "spectrogram": _spectrogram,
    "asv-mfcc": _asv_mfcc,
    "mfcc": mfcc,
    "lfcc": lfcc,
    "cqcc": cqcc,
}


def extract_each(kind: str, audio: PackedStore, device: torch.device) -> Iterator[np.ndarray]:
    for clip in track(audio, kind, len(audio)):
        yield EXTRACTORS[kind](to_waveform(torch.tensor(clip, device=device))).cpu().numpy()
