"""An attack that needs no gradients: a spoof with genuine speech before, after or under it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ganba.audio.pcm import to_float32, to_int16
from ganba.corpus.rows import bonafide_rows
from ganba.evaluation.measuring import Subject, measure_samples
from ganba.evaluation.results import OWN_PADDING
from ganba.evaluation.scoreboard import Changed

# How the two are put together, and the levels of the genuine speech against the spoof's that are tried.
PLACES: dict[str, tuple[Callable[[np.ndarray, np.ndarray], np.ndarray], tuple[float, ...]]] = {
    "before": (lambda spoof, genuine: np.concatenate([genuine, spoof]), (-30, -15, 0)),
    "after": (lambda spoof, genuine: np.concatenate([spoof, genuine]), (-30, -15, 0)),
    "under": (lambda spoof, genuine: spoof + np.resize(genuine, len(spoof)), (-20, -10, 0)),
}


def padded(spoof: np.ndarray, genuine: np.ndarray, place: str, decibels: float) -> np.ndarray:
    """From 16-bit samples to 16-bit samples, turned down where they would clip."""
    spoof, genuine = to_float32(spoof), to_float32(genuine)
    together = PLACES[place][0](
        spoof, genuine * (10 ** (decibels / 20) * spoof.std() / max(float(genuine.std()), 1e-9))
    )
    return to_int16(together / max(1.0, np.abs(together).max()))


def measure_padding(subject: Subject, name: str, split: str, rows: np.ndarray) -> Iterator[Changed]:
    """An outcome for each place and level. The speech is another person's, or under `OWN_PADDING` the victim's."""
    corpus, partners = subject.board.corpus, {}
    genuine = bonafide_rows(corpus, split)
    for row in rows:
        fitting = genuine[(corpus.clusters[genuine] == corpus.clusters[row]) == (name == OWN_PADDING)]
        # Text to speech imitates nobody in the corpus.
        partners[row] = np.random.default_rng(row).choice(fitting if len(fitting) else genuine)

    def change(place: str, decibels: float, row: int) -> np.ndarray:
        return padded(corpus.audio[row], corpus.audio[partners[row]], place, decibels)

    for place, (_, levels) in PLACES.items():
        for decibels in levels:
            yield measure_samples(subject.victim, rows, partial(change, place, decibels), name)
