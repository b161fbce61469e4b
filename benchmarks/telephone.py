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
import torch

from benchmarks.trials import Change, enrolled
from ganba import InputError, System, Voiceprint
from ganba.audio.decode import decode_int16
from ganba.audio.pcm import to_float32
from ganba.audio.telephone import over_line
from ganba.corpus.corpus import Corpus
from ganba.features.clips import Audio
from ganba.metrics.curves import accept_rate, eer
from ganba.pipeline.named_models import load_model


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
    tandem, threshold = load_model(str(bundle), []).tandem.cpu(), system.manifest.asv_threshold
    rows = (rows := corpus.rows("eval"))[(corpus.sources[rows] == "") & corpus.is_known[rows]]
    classes = [rng.permutation(rows[corpus.is_bonafide[rows] == label])[: options.clips] for label in (True, False)]
    is_target, is_impostor = trials.keys == "target", trials.keys == "nontarget"

    rows = np.unique(trials.rows[is_target | is_impostor])

    @torch.no_grad()
    def asv_scores(voiceprints: list[Voiceprint], clips: list[np.ndarray]) -> np.ndarray:
        """In torch, since the graph would embed a clip once for each of its claims."""
        claimed, scores = torch.tensor([one.embedding for one in voiceprints]), np.full(len(trials), np.nan)
        for row, clip in zip(rows, clips, strict=True):
            claims, audio = np.flatnonzero(trials.rows == row), Audio(torch.from_numpy(to_float32(clip))[None])
            tested = tandem.verifier.embed(audio).expand(len(claims), -1)
            scores[claims] = tandem.victim.compare(claimed[trials.models[claims]], tested, audio).numpy()
        return scores

    print("| Line | PAD EER | PAD misses | ASV EER | Misses | Impostors | Enrolled wide: EER | Misses | Impostors |")
    print("|---|" + "---:|" * 8)
    wide = enrolled(bundle, corpus, trials)
    for name, line in LINES.items():
        results = (system.score_each(line(corpus.audio[row]) for row in among) for among in classes)
        genuine, spoofs = ([-np.inf if isinstance(one, InputError) else one.score for one in each] for each in results)
        cells = [eer(genuine, spoofs), 100 - 100 * accept_rate(genuine, system.manifest.pad_threshold)]
        clips = [line(corpus.audio[row]) for row in rows]
        for voiceprints in (enrolled(bundle, corpus, trials, line), wide):
            targets, impostors = (scores := asv_scores(voiceprints, clips))[is_target], scores[is_impostor]
            cells += [eer(targets, impostors), 100 - 100 * accept_rate(targets, threshold)]
            cells += [100 * accept_rate(impostors, threshold)]
        print(f"| {name} |", *(f"{cell:.1f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
