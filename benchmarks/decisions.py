"""How often a bundle's decision survives what users do to audio, on the eval split of an ingested corpus.

    python benchmarks/decisions.py WORKSPACE/export WORKSPACE/data/corpus [--clips 200]

A refusal counts as a changed decision. Prints Markdown tables.
"""

import argparse
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import numpy as np
import soundfile
from scipy.signal import resample_poly

from ganba import SAMPLE_RATE, InputError, System, Voiceprint
from ganba.audio.pcm import to_float32
from ganba.corpus.corpus import Corpus
from ganba.runtime.recording import Audio
from ganba.runtime.sessions import open_session

CLASSES = ("target", "nontarget", "spoof")
JOINED_CLIPS = 40


def wav(waveform: np.ndarray, rate: int = SAMPLE_RATE, subtype: str = "PCM_16", channels: int = 1) -> bytes:
    file = io.BytesIO()
    samples = resample_poly(waveform, rate, SAMPLE_RATE).clip(-1, 1)
    soundfile.write(file, np.tile(samples[:, None], channels), rate, subtype, format="WAV")
    return file.getvalue()


def lossy(waveform: np.ndarray, container: str, codec: str, rate: int, kilobits: int) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate, layout="mono", bit_rate=1000 * kilobits)
        frame = av.AudioFrame.from_ndarray(waveform[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


CHANGES: dict[str, Callable[[np.ndarray], bytes]] = {
    "44.1 kHz": partial(wav, rate=44_100),
    "48 kHz": partial(wav, rate=48_000),
    "24 bits": partial(wav, subtype="PCM_24"),
    "8 bits": partial(wav, subtype="PCM_U8"),
    "µ-law": partial(wav, subtype="ULAW"),
    "Stereo": partial(wav, channels=2),
    "−12 dB": lambda waveform: wav(waveform / 4),
    "+12 dB, float": lambda waveform: _float_wav(waveform * 4),
    "+12 dB, clipped": lambda waveform: wav(waveform * 4),
    "MP3, 128 kbit/s": partial(lossy, container="mp3", codec="libmp3lame", rate=44_100, kilobits=128),
    "MP3, 64 kbit/s at 16 kHz": partial(lossy, container="mp3", codec="libmp3lame", rate=16_000, kilobits=64),
    "AAC, 96 kbit/s": partial(lossy, container="mp4", codec="aac", rate=44_100, kilobits=96),
    "Opus, 64 kbit/s": partial(lossy, container="ogg", codec="libopus", rate=48_000, kilobits=64),
    "Opus, 32 kbit/s": partial(lossy, container="ogg", codec="libopus", rate=48_000, kilobits=32),
}


def _float_wav(waveform: np.ndarray) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, waveform, SAMPLE_RATE, "FLOAT", format="WAV")
    return file.getvalue()


def decide(system: System, voiceprint: Voiceprint, audio: Audio) -> tuple[int, int]:
    """Whether the PAD and the tandem accept; −1 for a refusal."""
    try:
        result = system.verify(voiceprint, audio)
    except InputError:
        return -1, -1
    return result.rejected_by != "pad", result.accepted


def report_changes(system: System, bundle: Path, corpus: Corpus, count: int, rng: np.random.Generator) -> None:
    trials, asv = corpus.trials("eval"), open_session((bundle / "asv.onnx").read_bytes(), threads=1)
    voiceprints = []
    for rows in trials.enrolment:
        embeddings = [asv.run(None, {"waveform": to_float32(corpus.audio[row])[None]})[0][0] for row in rows]
        voiceprints.append(Voiceprint(system.manifest.asv_id, len(rows), tuple(np.mean(embeddings, 0).tolist())))
    chosen = [rng.permutation(np.flatnonzero(trials.keys == key))[:count] for key in CLASSES]
    cases = [[(voiceprints[trials.models[n]], to_float32(corpus.audio[trials.rows[n]])) for n in ns] for ns in chosen]

    def decisions(change: Callable[[np.ndarray], Audio]) -> list[np.ndarray]:
        return [np.array([decide(system, enrolled, change(clip)) for enrolled, clip in group]) for group in cases]

    def print_row(name: str, hits: list[np.ndarray]) -> None:
        pad = (np.concatenate(hits[:2])[:, 0], hits[2][:, 0])
        print(f"| {name} |", *(f"{100 * group.mean():.1f} |" for group in (*pad, *(hit[:, 1] for hit in hits))))

    print(f"Trials: {dict(zip(CLASSES, map(len, chosen), strict=True))}\n")
    print(
        "| Same decision, % | PAD: bona fide | PAD: spoof | Tandem: target | non-target | spoof |\n" + "|---" * 6 + "|"
    )
    original = decisions(lambda clip: clip)
    for name, change in CHANGES.items():
        print_row(name, [before == after for before, after in zip(original, decisions(change), strict=True)])
    print_row("(8 kHz: refused)", [group == -1 for group in decisions(partial(wav, rate=8_000))])
    print_row("(Unchanged: accepted)", [group == 1 for group in original])


def report_joins(system: System, corpus: Corpus, rng: np.random.Generator) -> None:
    rows = corpus.rows("eval")

    def joined(pool: np.ndarray, seconds: float) -> np.ndarray:
        clips = np.concatenate([to_float32(corpus.audio[row]) for row in rng.permutation(pool)])
        return np.resize(clips, int(seconds * SAMPLE_RATE))

    accepted: dict[str, list[bool]] = {}
    for speaker in np.resize(np.unique(corpus.speakers[rows[~corpus.is_bonafide[rows]]]), JOINED_CLIPS):
        own = rows[corpus.speakers[rows] == speaker]
        genuine, spoofs = own[corpus.is_bonafide[own]], own[~corpus.is_bonafide[own]]
        spoof = to_float32(corpus.audio[rng.choice(spoofs)])
        clips = {
            "Bona fide, 30 to 60 s": joined(genuine, rng.uniform(30, 60)),
            "Spoof, 8 s": (rest := joined(spoofs, 8)),
            "Bona fide for 2 s, then that spoof": np.concatenate([joined(genuine, 2), rest]),
            "Bona fide for 4 s, then that spoof": np.concatenate([joined(genuine, 4), rest]),
            "One spoof": spoof,
            "That spoof, then 10 s of zeros": np.pad(spoof, (0, 10 * SAMPLE_RATE)),
            "That spoof, then 10 s of faint noise": np.concatenate([spoof, rng.normal(0, 3e-4, 10 * SAMPLE_RATE)]),
            "One bona fide clip": (short := to_float32(corpus.audio[rng.choice(genuine)])),
            "That clip, then 10 s of zeros": np.pad(short, (0, 10 * SAMPLE_RATE)),
        }
        for name, result in zip(clips, system.score_each(clips.values()), strict=True):
            accepted.setdefault(name, []).append(not isinstance(result, InputError) and result.decision == "bonafide")
    print(f"\n| {JOINED_CLIPS} clips of each kind | Accepted by the PAD, % |\n|---|---|")
    for name, hits in accepted.items():
        print(f"| {name} | {100 * np.mean(hits):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--clips", type=int, default=200, help="trials of each class")
    options = parser.parse_args()
    system, corpus, rng = System(options.bundle, threads=1), Corpus(options.corpus), np.random.default_rng(0)
    report_changes(system, options.bundle, corpus, options.clips, rng)
    report_joins(system, corpus, rng)


if __name__ == "__main__":
    main()
