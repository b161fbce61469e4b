"""Store one kind of cepstra for the classical countermeasures."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from ganba.corpus.corpus import Corpus
from ganba.corpus.store import write_store
from ganba.device import pick_device
from ganba.features.clips import to_waveform
from ganba.features.kinds import EXTRACTORS
from ganba.pipeline.layout import Workspace
from ganba.progress import track


def run(workspace: Workspace, kind: str) -> None:
    audio = Corpus(workspace.data("corpus")).audio
    with workspace.writing(workspace.data("features", "classical", kind)) as folder:
        write_store(folder, extract(kind, track(audio, kind, len(audio)), pick_device()))


def extract(kind: str, clips: Iterable[np.ndarray], device: torch.device) -> Iterator[np.ndarray]:
    for clip in clips:
        yield EXTRACTORS[kind](to_waveform(torch.tensor(clip, device=device))).cpu().numpy()
