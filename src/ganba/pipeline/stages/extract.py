"""Store the ASV's cepstra, for the corpus and for the background with its augmented copies."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import torch

from ganba.corpus.corpus import Corpus
from ganba.corpus.manifest import HEADER_FILE
from ganba.corpus.store import PackedStore, write_store
from ganba.device import pick_device, reuse_freed_memory
from ganba.features.asv_mfcc import AsvMfcc
from ganba.features.augment import augmented_copy
from ganba.features.clips import to_waveform
from ganba.pipeline.layout import Workspace
from ganba.progress import track

CHUNK_CLIPS = 256


def run(workspace: Workspace) -> None:
    reuse_freed_memory()
    with workspace.writing(workspace.data("features", "asv-mfcc")) as folder:
        for part, copies in (("corpus", 0), ("background", workspace.params.features.augmented_copies)):
            if workspace.data(part, HEADER_FILE).exists():
                audio = Corpus(workspace.data(part)).audio
                write_store(folder / part, chain(*(_cepstra(audio, copy, part) for copy in range(1 + copies))))


def _cepstra(audio: PackedStore, copy: int, part: str) -> Iterator[np.ndarray]:
    """In row order. Copy 0 is the audio as it is."""
    mfcc, rng = AsvMfcc().to(pick_device()), np.random.default_rng(copy)
    for start in track(range(0, len(audio), CHUNK_CLIPS), f"{part} cepstra"):
        chunk = [audio[row] for row in range(start, min(start + CHUNK_CLIPS, len(audio)))]
        if copy:
            chunk = [augmented_copy(to_waveform(torch.tensor(clip)), copy, rng).numpy() for clip in chunk]
        yield from mfcc.of_clips(chunk)
