"""A bundle on made-up stereo calls of ten minutes, half of them with 10 s of a known method's spoofs.

python -m benchmarks.calls WORKSPACE [--split dev] [--calls 40]
"""

import argparse
import io
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.made_up_calls import at_level, make_call
from benchmarks.trials import enrolled
from ganba import SAMPLE_RATE, System, Verification
from ganba.audio.pcm import to_float32
from ganba.corpus.corpus import Corpus

SPOOF_SECONDS, TOLERANCE_SECONDS = 10, 2


def is_placed(result: Verification, start: float) -> bool:
    """Whether the run of rejected segments round the worst one begins and ends where the spoof does."""
    segments = result.segments or ()
    low = [segment for segment in segments if segment.score < result.pad_threshold]
    worst = min(segments, key=lambda segment: segment.score)
    near = [segment for segment in low if abs(segment.start - worst.start) < 2 * SPOOF_SECONDS]
    errors = (near[0].start - start, near[-1].end - start - SPOOF_SECONDS) if near else (np.inf,)
    return max(map(abs, errors)) <= TOLERANCE_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--split", default="eval")
    parser.add_argument("--calls", type=int, default=40)
    parser.add_argument("--seconds", type=float, default=600)
    options = parser.parse_args()
    system, corpus = System(options.workspace / "export", threads=1), Corpus(options.workspace / "data" / "corpus")
    trials, rng = corpus.trials(options.split), np.random.default_rng(0)
    voiceprints, outcomes = enrolled(options.workspace / "export", corpus, trials), {"genuine": [], "spoofed": []}

    def clips(model: int, key: str, method: str | None = None) -> list[np.ndarray]:
        rows = trials.rows[(trials.models == model % len(voiceprints)) & (trials.keys == key)]
        rows = rows if method is None else rows[corpus.attacks[rows] == method]
        return [to_float32(corpus.audio[row]) for row in rng.permutation(rows)]

    methods = np.unique(corpus.attacks[trials.rows][(trials.keys == "spoof") & corpus.is_known[trials.rows]])
    for number in range(options.calls):
        model, method = number // 2 % len(voiceprints), methods[number // 2 % len(methods)]
        spoof = None
        if number % 2:
            spoof = np.resize(
                np.concatenate([*map(at_level, clips(model, "spoof", method))]), SPOOF_SECONDS * SAMPLE_RATE
            )
        call, start = make_call(options.seconds, clips(model, "target"), clips(model + 1, "target"), rng, spoof)
        soundfile.write(file := io.BytesIO(), call, SAMPLE_RATE, "PCM_16", format="WAV")
        result = system.verify(voiceprints[model], file.getvalue(), "left", segments=True)
        if start is None:
            outcomes["genuine"].append((result.rejected_by == "pad", not result.accepted))
        else:
            outcomes["spoofed"].append((result.rejected_by == "pad", is_placed(result, start)))
        print(
            number,
            "genuine" if start is None else method,
            f"PAD {result.pad_score:.1f}, ASV {result.asv_score:.1f}",
            flush=True,
        )
    for name, titles in (("genuine", ("rejected by the PAD", "rejected")), ("spoofed", ("found", "found and placed"))):
        counts = np.sum(outcomes[name], axis=0)
        print(f"Of {len(outcomes[name])} {name} calls:", ", ".join(map("{} {}".format, counts, titles)))


if __name__ == "__main__":
    main()
