"""Ingest beside a plain one-core decoding loop, on the same files: `python benchmarks/ingest.py AUDIO_FOLDER`."""

import argparse
import itertools
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np

from ganba import SAMPLE_RATE
from ganba.audio.files import find_audio
from ganba.corpus.corpus import Corpus
from ganba.corpus.ingest import ingest
from ganba.corpus.listing import Listing, Utterance


def plain_loop(paths: list[Path]) -> None:
    """The usual PyAV recipe. It checks, hashes and writes nothing."""
    for path in paths:
        with av.open(str(path)) as container:
            resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
            frames = itertools.chain(container.decode(audio=0), [None])
            np.concatenate([piece.to_ndarray()[0] for frame in frames for piece in resampler.resample(frame)])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=10_000, help="the folder's files are repeated to this number")
    arguments = parser.parse_args()
    paths = list(itertools.islice(itertools.cycle(find_audio([arguments.folder])), arguments.files))
    listing = Listing(tuple(Utterance(f"clip{row}", path, "speaker", "train") for row, path in enumerate(paths)))
    for path in set(paths):  # Both sides start with the files in the page cache.
        path.read_bytes()
    plain = seconds(lambda: plain_loop(paths))
    with tempfile.TemporaryDirectory() as folder:
        ours = seconds(lambda: ingest(listing, Path(folder)))
        opening = seconds(lambda: Corpus(Path(folder)))
    print(f"plain loop  {len(paths) / plain:7.0f} files/s")
    print(f"ingest      {len(paths) / ours:7.0f} files/s, {plain / ours:.2f} times as fast")
    print(f"opening     {opening:7.2f} s")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:7.0f} MB")


if __name__ == "__main__":
    main()
