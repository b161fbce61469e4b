"""`ganba metrics` beside a plain NumPy script, start-up included, and the bootstrap beside literal resampling."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import BIN, Inputs, Row, best_seconds, command, seconds
from ganba.metrics.bootstrap import RESAMPLES, eer_interval
from ganba.metrics.curves import Floats, eer

TRIALS = 71_237
SPEAKERS = 67
ATTACKS = 13

# The usual way to score such a file. It checks nothing and gives only the pooled EER.
PLAIN_SCRIPT = """
import sys, numpy as np
table = np.genfromtxt(sys.argv[1], dtype=str)
bonafide = (table[:, 4] == "bonafide")[np.argsort(table[:, 5].astype(float))]
miss, false_accept = bonafide.cumsum() / bonafide.sum(), 1 - (~bonafide).cumsum() / (~bonafide).sum()
print(50 * (miss + false_accept)[np.abs(miss - false_accept).argmin()])
"""


def rows(inputs: Inputs) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for count in (TRIALS, 10 * TRIALS):
            yield from time_commands(Path(scratch), count)
    yield time_bootstrap()


def write_trials(folder: Path, count: int) -> None:
    """The same trials as a six-column file, and as a protocol with shuffled two-column scores."""
    generator = np.random.default_rng(0)
    is_bonafide = generator.random(count) < 0.1
    scores = generator.normal(3 * is_bonafide)
    labels = ["- bonafide" if flag else f"A{row % ATTACKS:02} spoof" for row, flag in enumerate(is_bonafide)]
    protocol = [f"LA_{row % SPEAKERS:04} LA_E_{row:07} - {label}" for row, label in enumerate(labels)]
    (folder / "protocol").write_text("\n".join(protocol))
    (folder / "six").write_text("\n".join(f"{line} {score:.6f}" for line, score in zip(protocol, scores, strict=True)))
    (folder / "two").write_text("\n".join(f"LA_E_{row:07} {scores[row]:.6f}" for row in generator.permutation(count)))


def time_commands(folder: Path, count: int) -> Iterator[Row]:
    write_trials(folder, count)
    jobs = {
        "six": command(BIN / "ganba", "metrics", folder / "six"),
        "two": command(BIN / "ganba", "metrics", folder / "two", "--protocol", folder / "protocol"),
        "plain": command(sys.executable, "-c", PLAIN_SCRIPT, folder / "six"),
    }
    taken, size = best_seconds(jobs, 2), f"{count:,} trials"
    yield Row("`ganba metrics`", "command", size, taken["six"], "a NumPy script, EER only", taken["plain"])
    yield Row("`ganba metrics --protocol`", "command", size, taken["two"])


def literal_bootstrap(positive: Floats, negative: Floats) -> None:
    """The scores are [speakers, trials]."""
    for drawn in np.random.default_rng(0).integers(SPEAKERS, size=(RESAMPLES, SPEAKERS)):
        eer(positive[drawn], negative[drawn])


def time_bootstrap() -> Row:
    generator = np.random.default_rng(0)
    classes = generator.normal(3, size=(SPEAKERS, 150)), generator.normal(size=(SPEAKERS, 1350))
    speakers = [np.arange(SPEAKERS).repeat(scores.shape[1]) for scores in classes]
    ours = seconds(lambda: eer_interval(*classes, *speakers))
    literal = seconds(lambda: literal_bootstrap(*classes), 1)
    return Row("EER interval", "Python", f"{sum(map(len, speakers)):,} trials", ours, "literal resampling", literal)
