"""`ganba metrics` beside a plain NumPy script, start-up included, and the bootstrap beside literal resampling.

python benchmarks/metrics.py
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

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


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def process_seconds(*command: str | Path) -> float:
    return seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))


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


def time_commands(folder: Path) -> None:
    write_trials(folder, TRIALS)
    ganba = Path(sys.executable).with_name("ganba")
    commands = {
        "ganba metrics, six columns": (ganba, "metrics", folder / "six"),
        "ganba metrics, two columns and a protocol": (
            ganba,
            "metrics",
            folder / "two",
            "--protocol",
            folder / "protocol",
        ),
        "plain script, six columns": (sys.executable, "-c", PLAIN_SCRIPT, folder / "six"),
    }
    small = {name: process_seconds(*command) for name, command in commands.items()}
    write_trials(folder, 10 * TRIALS)
    for name, command in commands.items():
        large = process_seconds(*command)
        print(f"{name}: {small[name]:.2f} s; ten times the trials {large:.2f} s ({large / small[name]:.1f}×)")


def literal_bootstrap(positive: Floats, negative: Floats) -> None:
    """The scores are [speakers, trials]."""
    for drawn in np.random.default_rng(0).integers(SPEAKERS, size=(RESAMPLES, SPEAKERS)):
        eer(positive[drawn], negative[drawn])


def time_bootstrap() -> None:
    generator = np.random.default_rng(0)
    classes = generator.normal(3, size=(SPEAKERS, 150)), generator.normal(size=(SPEAKERS, 1350))
    speakers = [np.arange(SPEAKERS).repeat(scores.shape[1]) for scores in classes]
    ours = seconds(lambda: eer_interval(*classes, *speakers))
    literal = seconds(lambda: literal_bootstrap(*classes), repeats=1)
    print(f"bootstrap of {sum(map(len, speakers)):,} trials: {ours:.2f} s; literal resampling {literal:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_commands(Path(scratch))
    time_bootstrap()
