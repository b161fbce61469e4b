"""How a bundle's decisions on the eval split survive what users' equipment does to audio.

    python -m benchmarks.decisions WORKSPACE [--clips 150] [--only NAME...]

A refusal counts as a rejection. Prints a Markdown table.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.trials import Change, enrolled
from ganba import SAMPLE_RATE, InputError, System, Voiceprint
from ganba.audio.codecs import CODECS, through_codec
from ganba.audio.pcm import to_float32, to_int16
from ganba.corpus.corpus import Corpus


def noise(clip: np.ndarray, decibels: float, samples: int) -> np.ndarray:
    return np.random.default_rng(len(clip)).normal(0, clip.std() * 10 ** (decibels / 20), samples)


def hum(clip: np.ndarray) -> np.ndarray:
    mains = sum(np.sin(2 * np.pi * 50 * n * np.arange(len(clip)) / SAMPLE_RATE) / n for n in (1, 2, 3))
    return clip + mains * clip.std() / 10 / mains.std()


def on_floats(change: Change) -> Change:
    return lambda samples: to_int16(change(to_float32(samples)))


MICROPHONE = signal.butter(4, (200, 6000), "bandpass", fs=SAMPLE_RATE, output="sos")
CHANGES: dict[str, Change] = {
    "pauses": on_floats(lambda clip: np.insert(noise(clip, -35, 10 * SAMPLE_RATE), 5 * SAMPLE_RATE, clip)),
    "offset": on_floats(lambda clip: clip + 0.02),
    "hum": on_floats(hum),
    "quiet": on_floats(lambda clip: clip * 10 ** (-30 / 20)),
    "8-bits": lambda samples: samples >> 8 << 8,
    "microphone": on_floats(partial(signal.sosfilt, MICROPHONE)),
    "noise": on_floats(lambda clip: clip + noise(clip, -20, len(clip))),
    "clipping": on_floats(lambda clip: clip * 2 / np.abs(clip).max()),
    "click": on_floats(lambda clip: np.insert(clip, len(clip) // 2, [1, -1, 1])),
    **{name: partial(through_codec, codec=name) for name in CODECS},
}


def decide(system: System, voiceprint: Voiceprint, samples: np.ndarray) -> tuple[bool, bool]:
    """Whether the PAD and the tandem accept."""
    try:
        result = system.verify(voiceprint, samples)
    except InputError:
        return False, False
    return result.rejected_by != "pad", result.accepted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--clips", type=int, default=150, help="targets, and as many spoofs")
    parser.add_argument("--only", nargs="+", choices=CHANGES, default=CHANGES)
    options = parser.parse_args()
    system, corpus = System(options.workspace / "export", threads=1), Corpus(options.workspace / "data" / "corpus")
    trials, rng = corpus.trials("eval"), np.random.default_rng(0)
    voiceprints = enrolled(options.workspace / "export", corpus, trials)
    chosen = [rng.permutation(np.flatnonzero(trials.keys == key))[: options.clips] for key in ("target", "spoof")]

    def decisions(change: Change, among: np.ndarray) -> np.ndarray:
        cases = zip(trials.models[among], trials.rows[among], strict=True)
        return np.array([decide(system, voiceprints[model], change(corpus.audio[row])) for model, row in cases])

    targets, spoofs = (decisions(lambda clip: clip, among)[:, 1] for among in chosen)
    print(f"Unchanged, {targets.sum()} of {len(targets)} targets and {spoofs.sum()} of {len(spoofs)} spoofs pass.\n")
    print("| Change | Those targets past the PAD | And the ASV | More spoofs, points |\n|---|---:|---:|---:|")
    for name in options.only:
        kept, accepted = decisions(CHANGES[name], chosen[0][targets]).mean(0), decisions(CHANGES[name], chosen[1])[:, 1]
        print(
            f"| {name} | {kept[0]:.1%} | {kept[1]:.1%} | {100 * (accepted.mean() - spoofs.mean()):+.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
