"""A corpus's speaker trials, for the benchmarks that put them through a bundle."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ganba import Voiceprint
from ganba.audio.pcm import to_float32
from ganba.corpus.corpus import Corpus, Trials
from ganba.runtime.manifest import ASV_GRAPH, Manifest
from ganba.runtime.sessions import open_session

# From 16-bit samples to 16-bit samples.
Change = Callable[[np.ndarray], np.ndarray]


def enrolled(bundle: Path, corpus: Corpus, trials: Trials, change: Change = lambda clip: clip) -> list[Voiceprint]:
    """From the graph alone, so that no speaker is lost to a refused enrolment."""
    asv, asv_id = open_session((bundle / ASV_GRAPH).read_bytes(), threads=1), Manifest.load(bundle).asv_id

    def embed(row: int) -> np.ndarray:
        return asv.run(None, {"waveform": to_float32(change(corpus.audio[row]))[None]})[0][0]

    return [Voiceprint(asv_id, len(rows), tuple(np.mean([*map(embed, rows)], 0).tolist())) for rows in trials.enrolment]
