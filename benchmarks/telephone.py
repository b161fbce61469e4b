"""A bundle on the eval split over each telephone codec.

    python -m benchmarks.telephone WORKSPACE [--clips 120]

AMR needs SoX with its AMR format, and is left out without it. Prints a Markdown table.
"""

import argparse
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.trials import Change, enrolled
from ganba import InputError, System
from ganba.audio.decode import decode_int16
from ganba.audio.pcm import to_float32
from ganba.audio.telephone import over_line
from ganba.corpus.corpus import Corpus
from ganba.metrics.curves import accept_rate, eer
from ganba.runtime.manifest import VOICE_GRAPH
from ganba.runtime.sessions import open_session


def over_amr(samples: np.ndarray) -> np.ndarray:
    """At 12.2 kbit/s."""
    command = ["sox", "-t", "s16", "-r", "16000", "-c", "1", "-", "-t", "amr-nb", "-r", "8000", "-C", "7", "-"]
    return decode_int16(subprocess.run(command, input=samples.tobytes(), capture_output=True, check=True).stdout)


LINES: dict[str, Change] = {
    "Wide band": lambda samples: samples,
    **{name: partial(over_line, codec=name) for name in ("mu-law", "a-law", "gsm", "opus-narrow")},
    **({"amr": over_amr} if shutil.which("sox") else {}),
    "mu-law, 300-3,400 Hz, 3 % lost": partial(over_line, codec="mu-law", loss=0.03, handset=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clips", type=int, default=120, help="of each class, for the PAD")
    options = parser.parse_args()
    bundle, corpus = options.workspace / "export", Corpus(options.workspace / "data" / "corpus")
    system, trials, rng = System(bundle, threads=1), corpus.trials("eval"), np.random.default_rng(0)
    voice, threshold = open_session((bundle / VOICE_GRAPH).read_bytes(), threads=1), system.manifest.asv_threshold
    rows = (rows := corpus.rows("eval"))[(corpus.sources[rows] == "") & corpus.is_known[rows]]
    classes = [rng.permutation(rows[corpus.is_bonafide[rows] == label])[: options.clips] for label in (True, False)]
    is_target, is_impostor = trials.keys == "target", trials.keys == "nontarget"

    def asv_scores(enrolment: Change, test: Change) -> np.ndarray:
        voiceprints = np.float32([one.embedding for one in enrolled(bundle, corpus, trials, enrolment)])
        scores = np.full(len(trials), np.nan)
        for row in np.unique(trials.rows[is_target | is_impostor]):
            claims, waveform = np.flatnonzero(trials.rows == row), to_float32(test(corpus.audio[row]))
            feed = {"waveform": np.tile(waveform, (len(claims), 1)), "voiceprint": voiceprints[trials.models[claims]]}
            scores[claims] = voice.run(None, feed)[0]
        return scores

    print("| Line | PAD EER | PAD misses | ASV EER | Enrolled wide: EER | Misses | Impostors |\n|---|" + "---:|" * 6)
    for name, line in LINES.items():
        results = (system.score_each(line(corpus.audio[row]) for row in among) for among in classes)
        genuine, spoofs = ([-np.inf if isinstance(one, InputError) else one.score for one in each] for each in results)
        same, across = asv_scores(line, line), asv_scores(LINES["Wide band"], line)
        cells = [eer(genuine, spoofs), 100 - 100 * accept_rate(genuine, system.manifest.pad_threshold)]
        cells += [eer(scores[is_target], scores[is_impostor]) for scores in (same, across)]
        cells += [
            100 - 100 * accept_rate(across[is_target], threshold),
            100 * accept_rate(across[is_impostor], threshold),
        ]
        print(f"| {name} |", *(f"{cell:.1f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
