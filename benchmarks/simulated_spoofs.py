"""The EER of PADs on a workspace's eval split, by kind of spoof, with intervals. It prints Markdown.

    python -m benchmarks.simulated_spoofs WORKSPACE [MODEL ...]

The workspace's own systems have their stored scores, of every clip. Other models score a sample of each kind.
"""

import numpy as np
import pandas as pd

from benchmarks.real_spoofs import cell, model_arguments, print_heading, scorer
from ganba.corpus.corpus import Corpus
from ganba.corpus.listing import NEURAL
from ganba.corpus.rows import sample_rows

SAMPLE = 150


def main() -> None:
    options = model_arguments(__doc__, "workspace").parse_args()
    corpus = Corpus(options.workspace / "data/corpus")
    rows = corpus.rows("eval")
    is_own, is_known = corpus.sources[rows] == "", corpus.is_known[rows]
    kinds = {
        "Bona fide": rows[is_own & corpus.is_bonafide[rows]],
        "Known signal processing": rows[is_own & is_known & ~corpus.is_bonafide[rows]],
        "Known neural": rows[np.char.startswith(corpus.sources[rows], NEURAL)],
        "Unknown": rows[is_own & ~is_known],
    }
    kinds = {name: chosen for name, chosen in kinds.items() if len(chosen)}
    print(", ".join(f"{name}: {len(chosen)}" for name, chosen in kinds.items()), end="\n\n")
    print_heading(*list(kinds)[1:])

    def print_row(name: str, bonafide: np.ndarray, *spoofs: np.ndarray) -> None:
        print(f"| {name} | {' | '.join(cell(bonafide, each) for each in spoofs)} |", flush=True)

    for file in sorted(options.workspace.glob("results/seed-0/unattacked/*.cm.txt")):
        scores = pd.read_csv(file, sep=" ", header=None, index_col=0)[3]
        print_row(file.name, *(scores[corpus.names[chosen]].to_numpy() for chosen in kinds.values()))
    for model in options.models:
        score, _ = scorer(model, options.trust)
        print_row(model, *(score([corpus.audio[row] for row in sample_rows(each, SAMPLE)]) for each in kinds.values()))


if __name__ == "__main__":
    main()
