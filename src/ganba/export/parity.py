"""How far a bundle's graphs are from the networks that they came from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from ganba import SAMPLE_RATE
from ganba.audio.pcm import to_float32, to_int16
from ganba.export.tandem import Tandem
from ganba.runtime.manifest import ASV_GRAPH, PAD_GRAPH, TANDEM_GRAPH
from ganba.runtime.sessions import open_session

# Batch sizes and seconds: shorter than any PAD window, and longer than one.
SHAPES = ((3, 0.5), (2, 2.3), (1, 7.0))
BAND_LIMIT_HZ = 4_000


def measure_parity(folder: Path, tandem: Tandem, clips: Sequence[np.ndarray]) -> float:
    """The largest absolute difference of any score or embedding. It is NaN if a graph gives one."""
    pad, asv, both = (
        open_session((folder / name).read_bytes(), threads=torch.get_num_threads())
        for name in (PAD_GRAPH, ASV_GRAPH, TANDEM_GRAPH)
    )
    enrolled = asv.run(None, {"waveform": np.asarray(clips[0], np.float32)[None]})[0]
    differences = []
    for waveform in _probes(clips):
        voiceprint = enrolled.repeat(len(waveform), axis=0)
        with torch.no_grad():
            _, pad_score, asv_score, embedding, *_ = tandem(torch.tensor(waveform), torch.tensor(voiceprint))
        found = [
            *pad.run(None, {"waveform": waveform}),
            *asv.run(None, {"waveform": waveform}),
            *both.run(["pad_score", "asv_score"], {"waveform": waveform, "voiceprint": voiceprint}),
        ]
        expected = (pad_score, embedding, pad_score, asv_score)
        # Someone else's network may divide by the level of silence, which is refused before its score counts.
        if waveform.any() or all(values.isfinite().all() for values in expected):
            differences += [np.abs(ours - theirs.numpy()).max() for ours, theirs in zip(found, expected, strict=True)]
    return float(np.max(differences))


def _probes(clips: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    for clip in clips:
        yield np.asarray(clip, np.float32)[None]
    for batch, seconds in SHAPES:
        samples = int(seconds * SAMPLE_RATE)
        speech = np.resize(np.concatenate(clips), (batch, samples)).astype(np.float32)
        spectrum = np.fft.rfft(speech) * (np.fft.rfftfreq(samples, 1 / SAMPLE_RATE) < BAND_LIMIT_HZ)
        yield speech
        yield to_float32(to_int16(np.fft.irfft(spectrum, samples)))
        yield np.zeros_like(speech)
