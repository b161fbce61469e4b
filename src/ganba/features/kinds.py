"""Every front end by name, behind one signature: 16 kHz `[samples]` to `[frames, coefficients]`.

Only CQCC needs torch, whose import takes longer than the others take on hundreds of files.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ganba.audio.pcm import to_float32
from ganba.features.cepstra import frame_powers, front_end
from ganba.features.filter_banks import kaldi_dct, kaldi_mel
from ganba.features.frames import BINS, HANN_WINDOW, POWER_FLOOR
from ganba.features.lfcc import lfcc
from ganba.features.mfcc import mfcc
from ganba.progress import track

if TYPE_CHECKING:
    from ganba.corpus.store import PackedStore

MEL, DCT = kaldi_mel(), kaldi_dct()


def _power(waveform: np.ndarray) -> np.ndarray:
    return np.maximum(frame_powers(waveform, HANN_WINDOW)[:, :BINS], POWER_FLOOR)


def _cqcc(waveform: np.ndarray) -> np.ndarray:
    from ganba.features.cqcc import cqcc

    return cqcc(waveform)


EXTRACTORS: dict[str, Callable[[Any], Any]] = {
    "spectrogram": front_end(lambda waveform: np.log(_power(waveform))),
    "asv-mfcc": front_end(lambda waveform: np.log(_power(waveform) @ MEL) @ DCT),
    "mfcc": mfcc,
    "lfcc": lfcc,
    "cqcc": _cqcc,
}


def extract_each(kind: str, audio: "PackedStore") -> Iterator[np.ndarray]:
    return (EXTRACTORS[kind](to_float32(clip)) for clip in track(audio, kind, len(audio)))
