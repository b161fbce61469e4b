"""Writing 16-bit audio files."""

import io
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.pcm import to_int16
from ganba.errors import GanbaError, InputError


def write_audio(path: Path, waveform: NDArray[np.floating]) -> None:
    """Write a mono 16 kHz waveform in [−1, 1] as 16-bit FLAC or WAV, by the extension. Louder samples clip."""
    if path.suffix.lower() not in (".flac", ".wav"):
        raise InputError(f"{path}: audio is written as FLAC or WAV. End the name in .flac or .wav.")
    if not np.isfinite(waveform).all():
        raise GanbaError(f"{path} was not written: the waveform holds NaN or infinite samples.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Through memory, because libsndfile does not say why a write failed.
    encoded = io.BytesIO()
    soundfile.write(encoded, to_int16(waveform), SAMPLE_RATE, subtype="PCM_16", format=path.suffix[1:])
    path.write_bytes(encoded.getvalue())
