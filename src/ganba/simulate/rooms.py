"""Rooms in the 27 environments of ASVspoof 2019: a letter each for floor area, T60 and distance to the microphone."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pyroomacoustics
import scipy.signal
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.simulate.frames import Samples

FLOOR_AREA_M2 = {"a": (2.0, 5.0), "b": (5.0, 10.0), "c": (10.0, 20.0)}
T60_S = {"a": (0.05, 0.2), "b": (0.2, 0.6), "c": (0.6, 1.0)}
DISTANCE_M = {"a": (0.1, 0.5), "b": (0.5, 1.0), "c": (1.0, 1.5)}
ENVIRONMENTS = tuple(map("".join, product(FLOOR_AREA_M2, T60_S, DISTANCE_M)))

CEILING_M = 2.7
MOUTH_HEIGHT_M = 1.1
WALL_CLEARANCE_M = 0.1
SOUND_M_PER_S = 343.0
DIRECTIVITY = 3.0  # A cardioid source that faces the microphone excites the room with a third of the power.
EARLY_SAMPLES = 400  # Image sources of IMAGE_ORDER are complete for this long in the smallest room.
IMAGE_ORDER = 11
RUN_IN_SAMPLES = 1600
LEAD_SAMPLES = 16  # Every response has its direct sound here.


@dataclass(frozen=True)
class Room:
    t60_s: float
    to_system: Samples  # The impulse response from the talker's place to the system's microphone.
    to_attacker: dict[str, Samples]  # The same to the attacker's microphone, by zone: A, B or C.


def draw_room(environment: str, rng: np.random.Generator) -> Room:
    area, t60 = rng.uniform(*FLOOR_AREA_M2[environment[0]]), rng.uniform(*T60_S[environment[1]])
    length = np.sqrt(area * rng.uniform(1.0, 1.5))
    size = np.array([length, area / length, CEILING_M])
    distances = np.array([rng.uniform(*DISTANCE_M[zone]) for zone in (environment[2], *DISTANCE_M)])
    talker, microphones = _place(size, distances, rng)

    # Eyring's formula, unlike Sabine's, has an answer for the driest rooms.
    surface = 2 * (area + CEILING_M * (size[0] + size[1]))
    absorption = 1 - np.exp(-0.161 * size.prod() / (surface * t60))
    box = pyroomacoustics.ShoeBox(
        size, fs=SAMPLE_RATE, materials=pyroomacoustics.Material(float(absorption)), max_order=IMAGE_ORDER
    )
    box.add_source(talker)
    box.add_microphone_array(microphones.T)
    box.image_source_model()
    source = box.sources[0]
    to_system, *to_attacker = (
        _response(np.linalg.norm(source.images.T - place, axis=1), source.damping[0], size.prod(), t60, rng)
        for place in microphones
    )
    return Room(t60, to_system, dict(zip("ABC", to_attacker, strict=True)))


def reverberate(waveform: Samples, response: Samples) -> Samples:
    """What the microphone hears, with neither a delay nor a tail that would tell how many rooms it has been through."""
    # A clip is cut from longer speech, so the room is already sounding when it starts.
    heard = scipy.signal.fftconvolve(np.pad(waveform, (RUN_IN_SAMPLES, 0), "reflect"), response)
    return heard[RUN_IN_SAMPLES + LEAD_SAMPLES :][: len(waveform)]


def _place(
    size: NDArray[np.float64], distances: NDArray[np.float64], rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A talker, and a microphone at each distance. The longest distance fits the smallest room's diagonal."""
    while True:
        talker = rng.uniform(WALL_CLEARANCE_M, size[:2] - WALL_CLEARANCE_M)
        angles = rng.uniform(0, 2 * np.pi, 64)
        places = talker + distances[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        inside = np.all((places > WALL_CLEARANCE_M) & (places < size[:2] - WALL_CLEARANCE_M), axis=2)
        if inside.any(axis=1).all():
            chosen = np.array([rng.choice(zone[fits]) for zone, fits in zip(places, inside, strict=True)])
            return np.append(talker, MOUTH_HEIGHT_M), np.column_stack([chosen, np.full(len(chosen), MOUTH_HEIGHT_M)])


def _response(
    paths_m: NDArray[np.float64], damping: Samples, volume: float, t60: float, rng: np.random.Generator
) -> Samples:
    """Image sources for the early echoes, then the diffuse tail, which would take millions of them."""
    direct = paths_m.min()
    delays = (paths_m - direct) / SOUND_M_PER_S * SAMPLE_RATE
    early = (delays > 0) & (delays < EARLY_SAMPLES)
    taps = np.rint(delays[early]).astype(int)[:, None] + np.arange(-LEAD_SAMPLES, LEAD_SAMPLES + 1)
    lag = taps - delays[early, None]
    echoes = (damping / paths_m)[early, None] * np.sinc(lag) * np.cos(np.pi / 2 * lag / (LEAD_SAMPLES + 1)) ** 2
    length = LEAD_SAMPLES + EARLY_SAMPLES + int(t60 * SAMPLE_RATE)
    response = np.bincount((taps + LEAD_SAMPLES).ravel(), echoes.ravel(), length)
    # Images all have one sign, which piles up at frequencies where real walls leak.
    response = scipy.signal.lfilter(*scipy.signal.butter(2, 100, "highpass", fs=SAMPLE_RATE), response)

    seconds = np.arange(EARLY_SAMPLES, length - LEAD_SAMPLES) / SAMPLE_RATE + direct / SOUND_M_PER_S
    diffuse = np.sqrt(4 * np.pi * SOUND_M_PER_S / (volume * SAMPLE_RATE)) * 10 ** (-3 * seconds / t60)
    response[LEAD_SAMPLES + EARLY_SAMPLES :] += diffuse * rng.standard_normal(len(diffuse))
    response *= direct / np.sqrt(DIRECTIVITY)
    response[LEAD_SAMPLES] += 1
    return response.astype(np.float32)
