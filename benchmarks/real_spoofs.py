"""The EER of PADs on spoofs that the simulator did not make, by kind, with intervals. It prints Markdown.

    python benchmarks/real_spoofs.py LABELLED.csv PROTOCOL FLAC_FOLDER MODEL [MODEL ...]

The table has the columns path, label and kind. The protocol is ASVspoof's, and its clips are trimmed of silence.
A model is a pad.safetensors, or anything that `--model` takes.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import signal

import ganba
from ganba.audio.decode import decode
from ganba.audio.pcm import to_int16
from ganba.features.batches import HeldClips, over_clips
from ganba.features.silence import trim_silence
from ganba.metrics.bootstrap import eer_interval
from ganba.metrics.curves import eer
from ganba.models.pad.detector import Detector
from ganba.models.pad.loading import load_detector

LOW_PASS = signal.firwin(801, 7_000, fs=ganba.SAMPLE_RATE)


def score(pad: Detector, waveforms: Sequence[np.ndarray]) -> np.ndarray:
    clips = HeldClips([to_int16(waveform) for waveform in waveforms])
    return over_clips(pad.score, clips, np.arange(len(waveforms)), torch.device("cpu"), "scoring")


def cell(bonafide: np.ndarray, spoof: np.ndarray) -> str:
    """The speakers are not known, so the interval draws clips, and is too narrow."""
    low, high = eer_interval(bonafide, spoof, np.arange(len(bonafide)), len(bonafide) + np.arange(len(spoof)))
    return f"{eer(bonafide, spoof):.1f} ({low:.0f}–{high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("table", "protocol", "audio"):
        parser.add_argument(name, type=Path)
    parser.add_argument("models", nargs="+")
    options = parser.parse_args()
    table, official = pd.read_csv(options.table), ganba.load_corpus(options.protocol, options.audio)
    is_real, is_bonafide = table.label.eq("bonafide").to_numpy(), np.array([clip.is_bonafide for clip in official])
    waveforms, kinds = [decode(options.table.parent / path) for path in table.path], sorted(set(table.kind[~is_real]))
    print(f"| PAD | All | {' | '.join(kinds)} | All, below 7 kHz | ASVspoof |\n|---|{'---:|' * (len(kinds) + 3)}")
    for model in options.models:
        pad = load_detector(Path(model)) if model.endswith(".safetensors") else ganba.load_model(model).pad
        plain = score(pad.eval(), waveforms)
        narrow = score(pad, [signal.oaconvolve(waveform, LOW_PASS, "same") for waveform in waveforms])
        trimmed = score(pad, [trim_silence(clip.waveform) for clip in official])
        cells = [cell(plain[is_real], plain[~is_real])]
        cells += [cell(plain[is_real], plain[table.kind == kind]) for kind in kinds]
        cells += [cell(narrow[is_real], narrow[~is_real]), cell(trimmed[is_bonafide], trimmed[~is_bonafide])]
        print(f"| {pad.spec.architecture} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
