"""Knowing an enrolled recording when it comes again, through any gain, codec, cut or padding.

Its fingerprint says, for a few bands and each moment, which way their balance moved. Nothing can be heard from it.
"""

import base64
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.runtime.recording import Waveform

WINDOW, HOP, BANDS, LAG = 2048, 256, 16, 2
# About 2 s, every second.
STRETCH, STRETCH_HOP = 128, 64
QUIET_SHARE = 0.01
# Other sentences of one speaker agree to under 0.35, and one take after a telephone codec to about 0.7.
LEAST_AGREEMENT, LEAST_BITS = 0.5, 50 * BANDS
_EDGES = (np.geomspace(320, 3200, BANDS + 2) * WINDOW / SAMPLE_RATE).astype(int)
_HANN = np.hanning(WINDOW).astype(np.float32)


def fingerprint(waveform: Waveform) -> str:
    signs = _signs(waveform)
    return base64.b64encode(np.packbits(np.hstack([signs > 0, signs < 0])).tobytes()).decode()


def read_fingerprint(text: str) -> NDArray[np.float32]:
    bits = np.unpackbits(np.frombuffer(base64.b64decode(text, validate=True), np.uint8)).reshape(-1, 2, BANDS)
    return bits[:, 0].astype(np.float32) - bits[:, 1]


def is_replay(waveform: Waveform, fingerprints: Iterable[str]) -> bool:
    """Each stretch is sought by itself, since pauses may have been cut or added between them."""
    if not (enrolled := list(map(read_fingerprint, fingerprints))):
        return False
    heard, size = _signs(waveform), 1 << (max(map(len, enrolled)) + STRETCH).bit_length()
    padded = np.pad(heard, ((0, max(STRETCH - len(heard), -len(heard) % STRETCH_HOP)), (0, 0)))
    stretches = _spectra(sliding_window_view(padded, STRETCH, axis=0)[::STRETCH_HOP], size)
    for signs in enrolled:
        agreed, shared = np.fft.irfft(np.einsum("ksbf,kbf->ksf", stretches, _spectra(signs.T, size).conj()))
        # Fewer shared bits would have to agree more than chance ever lets them.
        if (agreed > LEAST_AGREEMENT * np.maximum(shared, np.sqrt(shared.clip(0) * 2 * LEAST_BITS) + 1)).any():
            return True
    return False


def _signs(waveform: Waveform) -> NDArray[np.float32]:
    """[frames, bands] of ±1, and 0 in pauses."""
    frames = sliding_window_view(waveform, WINDOW)[::HOP]
    power = np.square(np.abs(np.fft.rfft(frames * _HANN, norm="ortho")[:, : _EDGES[-1]]))
    energies = np.add.reduceat(power, _EDGES[:-1], axis=1) + 1e-20
    balance, loudness = np.diff(np.log(energies), axis=1), energies.sum(1)
    is_loud = loudness > QUIET_SHARE * np.quantile(loudness, 0.95)
    return (np.sign(balance[LAG:] - balance[:-LAG]) * (is_loud[LAG:] & is_loud[:-LAG])[:, None]).astype(np.float32)


def _spectra(signs: NDArray[np.float32], size: int) -> NDArray[Any]:
    """Of the signs, and of where there are any. Their products give the sums at every offset."""
    # Padded here and scaled there, as NumPy's transform is otherwise several times slower.
    padded = np.zeros((2, *signs.shape[:-1], size), np.float32)
    padded[..., : signs.shape[-1]] = size * signs, size * np.abs(signs)
    return np.fft.rfft(padded, norm="forward")
