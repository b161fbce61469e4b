"""The nine replay configurations of ASVspoof 2019: a letter for the attacker's distance, one for the loudspeaker."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy.signal

from ganba import SAMPLE_RATE
from ganba.simulate.frames import Samples
from ganba.simulate.rooms import Room, reverberate

CONFIGURATIONS = tuple(map("".join, product("ABC", repeat=2)))
PERFECT = "A"
RESONANCES = 4


@dataclass(frozen=True)
class Quality:
    """The ranges that a class of loudspeakers is drawn from."""

    low_cut_hz: tuple[float, float]
    high_cut_hz: tuple[float, float] | None
    ripple_db: float
    distortion_db: tuple[float, float]


QUALITIES = {
    "B": Quality(low_cut_hz=(80, 600), high_cut_hz=None, ripple_db=3, distortion_db=(-60, -40)),
    "C": Quality(low_cut_hz=(600, 1200), high_cut_hz=(3500, 7000), ripple_db=6, distortion_db=(-35, -20)),
}


def replay(waveform: Samples, room: Room, configuration: str, rng: np.random.Generator) -> Samples:
    """Record the talker from the attacker's place, then play that where the talker stood."""
    zone, quality = configuration[0], configuration[1]
    recording = reverberate(waveform, room.to_attacker[zone])
    if quality != PERFECT:
        recording = play(recording, QUALITIES[quality], rng)
    return reverberate(recording, room.to_system)


def play(waveform: Samples, quality: Quality, rng: np.random.Generator) -> Samples:
    """Play through a newly drawn Hammerstein loudspeaker: a polynomial, then band limits and resonances."""
    drive = scipy.signal.resample_poly(waveform / np.abs(waveform).max(), 2, 1)  # Harmonics must not alias.
    even = rng.uniform(0.2, 0.8)
    distortion = scipy.signal.resample_poly(drive * drive * (even - (1 - even) * drive), 1, 2)
    gain = 10 ** (rng.uniform(*quality.distortion_db) / 20) * waveform.std() / distortion.std()

    low_cut = np.exp(rng.uniform(*np.log(quality.low_cut_hz)))
    sections = [scipy.signal.butter(2, low_cut, "highpass", fs=SAMPLE_RATE, output="sos")]
    if quality.high_cut_hz:
        sections.append(scipy.signal.butter(4, rng.uniform(*quality.high_cut_hz), fs=SAMPLE_RATE, output="sos"))
    for centre in np.exp(rng.uniform(np.log(low_cut), np.log(7000), RESONANCES)):
        peak, poles = scipy.signal.iirpeak(centre, rng.uniform(2, 5), fs=SAMPLE_RATE)
        boost = 10 ** (rng.uniform(-quality.ripple_db, quality.ripple_db) / 20) - 1
        sections.append(np.concatenate([poles + boost * peak, poles])[None])
    return scipy.signal.sosfilt(np.concatenate(sections), waveform + gain * distortion).astype(np.float32)
