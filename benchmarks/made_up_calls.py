"""Stereo calls made of clips: a customer on the left and an agent on the right, with pauses, tones and hold music."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from ganba import SAMPLE_RATE

LEVEL, NOISE = 0.03, 3e-4
SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12])


def music(seconds: float, rng: np.random.Generator) -> np.ndarray:
    """A tune over chords, with an instrument, a key, a tempo and a vibrato of its own."""
    beat, key = int(rng.uniform(0.2, 0.6) * SAMPLE_RATE), 110 * 2 ** rng.uniform(0.5, 1.5)
    time, timbre = np.arange(beat) / SAMPLE_RATE, rng.random(8) / np.arange(1, 9) ** rng.uniform(0.5, 2)
    envelope = np.minimum(time / 0.01, 1) * np.exp(-time * rng.uniform(0, 7))
    warped = time + rng.uniform(0, 1.5e-4) * np.sin(2 * np.pi * 5.5 * time)
    notes = []
    for number in range(int(seconds * SAMPLE_RATE / beat) + 1):
        if number % 4 == 0:
            chord = rng.choice(SCALE, rng.integers(0, 4), replace=False)
        partials = np.outer(key * 2 ** (np.array([*chord, rng.choice(SCALE) + 12]) / 12), np.arange(1, 9))
        sounds = np.sin(2 * np.pi * partials[..., None] * warped) * (timbre * (partials < 7000))[..., None]
        notes.append(sounds.sum((0, 1)) * envelope)
    return at_level(np.concatenate(notes)[: int(seconds * SAMPLE_RATE)])


def ringing(seconds: float) -> np.ndarray:
    time = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return at_level((np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)) * (time % 3 < 1))


def at_level(waveform: np.ndarray) -> np.ndarray:
    return (waveform * LEVEL / waveform.std()).astype(np.float32)


def make_call(
    seconds: float,
    customer: Sequence[np.ndarray],
    agent: Sequence[np.ndarray],
    rng: np.random.Generator,
    spoof: np.ndarray | None = None,
) -> tuple[np.ndarray, float | None]:
    """[samples, 2], and when the customer's side holds the spoof, if there is one."""
    call = rng.normal(0, NOISE, (int(seconds * SAMPLE_RATE), 2)).astype(np.float32)
    clips, position, spoofed_at = (cycle(customer), cycle(agent)), 0, None
    due = rng.uniform(0.2, 0.7) * len(call)

    def put(side: int, sound: np.ndarray) -> None:
        nonlocal position
        part = call[position : position + len(sound), side]
        part += sound[: len(part)]
        position += len(sound) + int(rng.uniform(0.2, 2) * SAMPLE_RATE)

    put(0, ringing(6))
    while position < len(call):
        for side in (0, 1):
            for _ in range(rng.integers(1, 4)):
                put(side, at_level(next(clips[side])))
                if spoof is not None and spoofed_at is None and side == 0 and position > due:
                    spoofed_at = position / SAMPLE_RATE
                    put(0, at_level(spoof))
        if rng.random() < 0.15:
            put(0, music(rng.uniform(0.03, 0.08) * min(seconds, 600), rng))
    return call, spoofed_at
