"""Synthetic talkers who babble in syllables: a glottal source, a vocal tract, and habits of their own."""

import re
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.write import write_audio
from ganba.errors import InputError
from ganba.progress import track
from ganba.simulate.frames import FFT_SIZE, HOP, Samples, filter_frames, frame_count, per_sample
from ganba.simulate.staging import staged

Track = NDArray[np.float64]

# The first three formants of a long vocal tract, in hertz.
VOWELS = ((280, 2250, 2950), (580, 1760, 2470), (720, 1150, 2460), (320, 860, 2260))
UPPER_FORMANTS = (3450, 4400, 5350, 6250)
BANDWIDTHS = (80, 100, 140, 200, 260, 340, 450)
CLIP_S = (1.5, 3.0)
FRAME_RATE = SAMPLE_RATE / HOP


@dataclass(frozen=True)
class Talker:
    gender: str
    pitch_hz: float
    pitch_range: float
    formants_hz: Track  # [vowels, formants]
    bandwidths_hz: Track
    open_quotient: float
    breath: float
    jitter: float
    syllable_s: float
    fricative_hz: float


def synthesise_talkers(folder: Path, speakers: int, clips: int, seed: int, prefix: str) -> None:
    """Write a sub-folder of clips for each talker, and `speakers.csv`. Another seed or prefix gives other talkers."""
    if speakers < 1 or clips < 1 or seed < 0:
        raise InputError(f"Need speakers ≥ 1, clips ≥ 1 and seed ≥ 0, not {speakers}, {clips} and {seed}.")
    if not re.fullmatch(r"[A-Za-z][\w-]*", prefix):
        raise InputError(f"The prefix {prefix!r} must be a letter followed by letters, digits, '_' or '-'.")
    with staged(folder) as draft:
        rows = ["speaker,gender\n"]
        for number in track(range(speakers), "Synthesising talkers", speakers):
            rng = np.random.default_rng([seed, number, *prefix.encode()])
            name, talker = f"{prefix}{number:03d}", draw_talker("fm"[number % 2], rng)
            (draft / name).mkdir()
            for clip in range(clips):
                write_audio(draft / name / f"{name}_{clip:03d}.flac", speak(talker, rng))
            rows.append(f"{name},{talker.gender}\n")
        (draft / "speakers.csv").write_text("".join(rows), encoding="utf-8", newline="\n")


def draw_talker(gender: str, rng: np.random.Generator) -> Talker:
    female = gender == "f"
    formants = np.column_stack([VOWELS, np.tile(UPPER_FORMANTS, (len(VOWELS), 1))])
    tract = rng.uniform(1.05, 1.18) if female else rng.uniform(0.92, 1.05)
    shape = rng.uniform(0.93, 1.07, len(BANDWIDTHS))
    accent = np.ones_like(formants, dtype=float)
    accent[:, :3] = rng.uniform(0.87, 1.13, (len(VOWELS), 3))
    return Talker(
        gender=gender,
        pitch_hz=rng.uniform(165, 255) if female else rng.uniform(85, 150),
        pitch_range=rng.uniform(0.05, 0.14),
        formants_hz=formants * tract * shape * accent,
        bandwidths_hz=np.array(BANDWIDTHS) * rng.uniform(0.7, 1.5, len(BANDWIDTHS)),
        open_quotient=rng.uniform(0.45, 0.8),
        breath=rng.uniform(0.02, 0.09),
        jitter=rng.uniform(0.004, 0.015),
        syllable_s=rng.uniform(0.16, 0.26),
        fricative_hz=rng.uniform(3500, 6500),
    )


def speak(talker: Talker, rng: np.random.Generator) -> Samples:
    samples = int(rng.uniform(*CLIP_S) * SAMPLE_RATE)
    formants, voicing, frication, accents = _articulate(talker, frame_count(samples), rng)
    declination = np.linspace(0.06, -0.06, len(accents)) + rng.normal(0, 0.03)
    pitch = talker.pitch_hz * np.exp(accents + declination + rng.normal(0, talker.jitter, len(accents)))
    shimmer = rng.normal(1, 0.04, len(voicing))
    source = _glottis(talker, per_sample(pitch, samples), rng) * per_sample(voicing * shimmer, samples)
    vowels = filter_frames(source, _vocal_tract(formants, talker.bandwidths_hz))

    resonance = scipy.signal.iirpeak(talker.fricative_hz, 2.5, fs=SAMPLE_RATE)
    hiss = scipy.signal.lfilter(*resonance, rng.standard_normal(samples)) * per_sample(frication, samples)
    background = scipy.signal.lfilter([0.5], [1, -rng.uniform(0.5, 0.95)], rng.standard_normal(samples))
    speech = vowels / vowels.std() + 0.5 * hiss + background * 10 ** (-rng.uniform(38, 50) / 20)
    return (speech * rng.uniform(0.3, 0.7) / np.abs(speech).max()).astype(np.float32)


def _articulate(talker: Talker, frames: int, rng: np.random.Generator) -> tuple[Track, Track, Track, Track]:
    """Formants, voicing, frication and pitch accents for each frame of a run of consonant-vowel syllables."""
    formants = np.tile(talker.formants_hz[-1], (frames, 1))
    voicing, frication, accents = np.zeros((3, frames))
    # In turn, so that two seconds show all of a talker's accent, even by telephone.
    vowels = cycle(rng.permutation(len(VOWELS)))
    start, end = int(rng.uniform(0.05, 0.25) * FRAME_RATE), frames - int(rng.uniform(0.05, 0.25) * FRAME_RATE)
    while end - start > 0.1 * FRAME_RATE:
        stop = min(end, start + int(talker.syllable_s * rng.uniform(0.7, 1.4) * FRAME_RATE))
        vowel = start + int((stop - start) * rng.uniform(0.25, 0.4))
        variation = rng.normal(1, 0.012, len(BANDWIDTHS))
        formants[start:] = talker.formants_hz[next(vowels)] * variation
        voicing[vowel:stop] = rng.uniform(0.6, 1)
        accents[start:] = rng.normal(0, talker.pitch_range)
        match rng.choice(["fricative", "plosive", "nasal"]):
            case "fricative":
                frication[start:vowel] = rng.uniform(0.4, 1)
            case "plosive":
                frication[vowel - 1] = rng.uniform(1, 2)
            case "nasal":
                voicing[start:vowel] = 0.35
                formants[start:vowel, 0] = talker.formants_hz[:, 0].min()
        start = stop + (int(rng.uniform(0.05, 0.2) * FRAME_RATE) if rng.random() < 0.15 else 0)
    glide = scipy.ndimage.gaussian_filter1d
    return glide(formants, 2.5, axis=0), glide(voicing, 1.2), glide(frication, 0.8), glide(accents, 6)


def _glottis(talker: Talker, pitch_hz: Samples, rng: np.random.Generator) -> Samples:
    """The derivative of a cubic glottal pulse, with breath noise while the folds are open."""
    phase = (np.cumsum(pitch_hz, dtype=np.float64) / SAMPLE_RATE % 1).astype(np.float32)
    opening = np.minimum(phase / talker.open_quotient, 1)
    flow = 6.75 * opening**2 * (1 - opening)
    pulses = np.diff(flow, prepend=flow[:1])
    return pulses / pulses.std() + talker.breath * (0.3 + flow) * rng.standard_normal(len(flow), np.float32)


def _vocal_tract(formants_hz: Track, bandwidths_hz: Track) -> NDArray[np.complex64]:
    """The response of a cascade of resonators in each frame, with unit gain at 0 Hz."""
    polynomial = np.zeros((len(formants_hz), 2 * len(bandwidths_hz) + 1))
    polynomial[:, 0] = 1
    for formant, radius in zip(formants_hz.T, np.exp(-np.pi * bandwidths_hz / SAMPLE_RATE), strict=True):
        middle = -2 * radius * np.cos(2 * np.pi * formant[:, None] / SAMPLE_RATE)
        polynomial = polynomial + middle * np.roll(polynomial, 1, axis=1) + radius**2 * np.roll(polynomial, 2, axis=1)
    polynomial /= polynomial.sum(axis=1, keepdims=True)
    return 1 / scipy.fft.rfft(polynomial.astype(np.float32), FFT_SIZE)
