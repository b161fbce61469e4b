"""Store the train clips once more, each after a lossy codec, for `ganba-robust` to train on."""

import numpy as np
from joblib import Parallel, delayed

from ganba.audio.codecs import CODECS, through_codec
from ganba.corpus.corpus import Corpus
from ganba.corpus.store import write_store
from ganba.progress import track
from ganba.workspace.layout import Workspace

RATE_FACTORS = (0.6, 1.4)


def run(workspace: Workspace) -> None:
    with workspace.writing(workspace.data("coded")) as folder:
        if workspace.params.adaptive_defences:
            corpus = Corpus(workspace.data("corpus"))
            workers = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
            clips = workers(delayed(_encode)(corpus, row) for row in range(len(corpus)))
            write_store(folder, track(clips, "codecs", len(corpus)))


def _encode(corpus: Corpus, row: int) -> np.ndarray:
    """Rows of other splits stay empty, so that row numbers hold."""
    if corpus.splits[row] != "train":
        return corpus.audio[row][:0]
    rng = np.random.default_rng(row)
    return through_codec(corpus.audio[row], str(rng.choice(list(CODECS))), rng.uniform(*RATE_FACTORS))
