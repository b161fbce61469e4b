"""Ingest and the ASV's front end, on a small and a large corpus."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import librosa
import numpy as np
import torch
import torchaudio

from benchmarks.timing import Inputs, Row, best_seconds, seconds
from ganba import SAMPLE_RATE
from ganba.allocator import reuse_freed_memory
from ganba.audio.decode import decode_int16
from ganba.audio.files import find_audio
from ganba.audio.pcm import to_float32
from ganba.corpus.ingest import ingest
from ganba.corpus.listing import Listing, Utterance
from ganba.device import pick_device
from ganba.features.kinds import extract_each

FRAMING = {"n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 30}


def rows(inputs: Inputs) -> Iterator[Row]:
    files = find_audio([inputs.audio])
    for count in (300, 20_000):
        yield _ingest(list(itertools.islice(itertools.cycle(files), count)))
    reuse_freed_memory()
    for count in (20, 1000):
        yield _front_end([decode_int16(file) for file in itertools.islice(itertools.cycle(files), count)])


def plain_loop(paths: list[Path]) -> None:
    """The usual PyAV recipe. It checks, hashes and writes nothing."""
    for path in paths:
        with av.open(str(path)) as container:
            resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
            frames = itertools.chain(container.decode(audio=0), [None])
            np.concatenate([piece.to_ndarray()[0] for frame in frames for piece in resampler.resample(frame)])


def _ingest(paths: list[Path]) -> Row:
    listing = Listing(tuple(Utterance(f"clip{row}", path, "speaker", "train") for row, path in enumerate(paths)))
    # Both sides start with the files in the page cache.
    for path in set(paths):
        path.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        jobs = {"plain": lambda: plain_loop(paths), "ganba": lambda: ingest(listing, Path(folder))}
        taken = best_seconds(jobs, 1 if len(paths) > 1000 else 3)
    return Row("Ingest", "Python", f"{len(paths):,} files", taken["ganba"], "a PyAV loop", taken["plain"])


def _front_end(clips: list[np.ndarray]) -> Row:
    device = pick_device()
    theirs = torchaudio.transforms.MFCC(SAMPLE_RATE, 24, log_mels=True, melkwargs=FRAMING).to(device)
    peers = {
        "torchaudio": lambda: [theirs(torch.tensor(to_float32(clip), device=device)).cpu() for clip in clips],
        "librosa": lambda: [librosa.feature.mfcc(y=to_float32(c), sr=SAMPLE_RATE, n_mfcc=24, **FRAMING) for c in clips],
    }
    # One after another, as the idle threads of NumPy's pool would spin against torch's.
    taken = {"ganba": seconds(lambda: list(extract_each("asv-mfcc", clips)))} | {
        name: seconds(job) for name, job in peers.items()
    }
    fastest = min(peers, key=taken.__getitem__)
    return Row("Spectrogram and MFCC", "Python", f"{len(clips):,} clips", taken["ganba"], fastest, taken[fastest])
