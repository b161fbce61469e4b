"""Store the train clips once more, each after a lossy codec, for `ganba-robust` to train on."""

import numpy as np
from joblib import Parallel, delayed

from ganba.audio.codecs import CODECS, through_codec
from ganba.corpus.corpus import Corpus
from ganba.corpus.store import write_store
from ganba.pipeline.layout import Workspace
from ganba.progress import track

RATE_FACTORS = (0.6, 1.4)


def run(workspace: Workspace) -> None:
    with workspace.writing(workspace.data("coded")) as folder:
        if workspace.params.adaptive_defences:
            corpus = Corpus(workspace.data("corpus"))
            # Rows of other splits stay empty, so that row numbers hold.
            clips = (
                clip if split == "train" else clip[:0] for clip, split in zip(corpus.audio, corpus.splits, strict=True)
            )
            workers = Parallel(n_jobs=-1, batch_size=32, max_nbytes=None, return_as="generator")
            coded = workers(delayed(_encode)(np.array(clip), row) for row, clip in enumerate(clips))
            write_store(folder, track(coded, "codecs", len(corpus)))


def _encode(clip: np.ndarray, row: int) -> np.ndarray:
    rng = np.random.default_rng(row)
    return through_codec(clip, str(rng.choice(list(CODECS))), rng.uniform(*RATE_FACTORS)) if len(clip) else clip
