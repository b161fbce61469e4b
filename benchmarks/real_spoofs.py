"""The EER of PADs on spoofs that the simulator did not make, by kind, with intervals. It prints Markdown.

    python -m benchmarks.real_spoofs LABELLED.csv PROTOCOL FLAC_FOLDER MODEL [MODEL ...]

The table has the columns path, label and kind. The protocol is ASVspoof's, and its clips are trimmed of silence.
A model is a pad.safetensors, or anything that `--model` takes. A bundle is asked as it is deployed, and a clip that it
refuses counts as rejected.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import signal

import ganba
from ganba.allocator import reuse_freed_memory
from ganba.audio.decode import decode
from ganba.audio.pcm import to_float32, to_int16
from ganba.audio.telephone import over_line
from ganba.features.batches import HeldClips, over_clips
from ganba.features.silence import trim_silence
from ganba.metrics.bootstrap import eer_interval
from ganba.metrics.curves import eer
from ganba.models.own import OwnCode
from ganba.models.pad.loading import load_detector
from ganba.pipeline.model_names import names_bundle

LOW_PASS = signal.firwin(801, 7_000, fs=ganba.SAMPLE_RATE)

Scorer = Callable[[Sequence[np.ndarray]], np.ndarray]


def scorer(model: str, trust: Sequence[str]) -> tuple[Scorer, float | None]:
    """From 16-bit clips to scores, and the deployed threshold if there is one."""
    if not (is_weights := model.endswith(".safetensors")) and names_bundle(model):
        system = ganba.System(model, threads=torch.get_num_threads())
        return (
            lambda clips: np.array([getattr(result, "score", -np.inf) for result in system.score_each(clips)]),
            system.manifest.pad_threshold,
        )
    pad = (load_detector(Path(model), OwnCode.of(trust)) if is_weights else ganba.load_model(model).pad).eval()
    return lambda clips: over_clips(pad.score, HeldClips(clips), np.arange(len(clips)), torch.device("cpu"), ""), None


def cell(bonafide: np.ndarray, spoof: np.ndarray) -> str:
    """The interval draws clips and not speakers, so it is too narrow."""
    low, high = eer_interval(bonafide, spoof, np.arange(len(bonafide)), len(bonafide) + np.arange(len(spoof)))
    return f"{eer(bonafide, spoof):.1f} ({low:.0f}–{high:.0f})"


def print_heading(*titles: str) -> None:
    print(f"| PAD | {' | '.join(titles)} |\n|---|{'---:|' * len(titles)}")


def model_arguments(description: str | None, *paths: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in paths:
        parser.add_argument(name, type=Path)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--trust", action="append", default=[], help="the module:function that weights need")
    return parser


def main() -> None:
    parser = model_arguments(__doc__, "table", "protocol", "audio")
    parser.add_argument("--low-pass", action="store_true", help="score the table again below 7 kHz")
    parser.add_argument("--telephone", action="store_true", help="put the table's clips through G.711 first")
    options = parser.parse_args()
    reuse_freed_memory()
    table, official = pd.read_csv(options.table), ganba.load_corpus(options.protocol, options.audio)
    is_real, is_bonafide = table.label.eq("bonafide").to_numpy(), np.array([clip.is_bonafide for clip in official])
    waveforms, kinds = [decode(options.table.parent / path) for path in table.path], sorted(set(table.kind[~is_real]))
    if options.telephone:
        waveforms = [to_float32(over_line(to_int16(waveform), "mu-law")) for waveform in waveforms]
    print_heading("All", *kinds, "ASVspoof", "Rejects genuine / accepts spoofs", "All, below 7 kHz")
    for model in options.models:
        score, threshold = scorer(model, options.trust)
        plain = score([to_int16(waveform) for waveform in waveforms])
        trimmed = score([to_int16(trim_silence(clip.waveform)) for clip in official])
        cells = [cell(plain[is_real], plain[~is_real])]
        cells += [cell(plain[is_real], plain[table.kind == kind]) for kind in kinds]
        cells += [cell(trimmed[is_bonafide], trimmed[~is_bonafide]), "", ""]
        if threshold is not None:
            accepted = plain >= threshold
            cells[-2] = f"{100 * np.mean(~accepted[is_real]):.1f} / {100 * np.mean(accepted[~is_real]):.1f}"
        if options.low_pass:
            narrow = score([to_int16(signal.oaconvolve(waveform, LOW_PASS, "same")) for waveform in waveforms])
            cells[-1] = cell(narrow[is_real], narrow[~is_real])
        print(f"| {model} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
