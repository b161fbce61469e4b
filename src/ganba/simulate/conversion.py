"""Voice conversion: another speaker's words, with each frame's envelope taken from the target's nearest frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.ndimage

from ganba.simulate.analysis import HIGHEST_PITCH_HZ, LOWEST_PITCH_HZ, Analysis, Pitch, mel_cosines
from ganba.simulate.frames import HOP, Samples, filter_frames, minimum_phase
from ganba.simulate.vocoders import follow_loudness, source_filter

NEIGHBOURS = 2
MATCHED_CEPSTRA = 14  # The coarse shape says which sound it is; the detail says who made it.


@dataclass(frozen=True)
class Voice:
    """What an attacker learns from some recordings of the target."""

    mel_cepstra: Samples
    pitch_hz: float
    waveform: Samples  # The recordings end to end, on the frame grid of the cepstra.


def learn_voice(clips: Sequence[Analysis]) -> Voice:
    pitch_hz = float(np.median([np.median(clip.pitch.hertz) for clip in clips]))
    padded = [np.pad(clip.waveform, (0, len(clip.mel_cepstra) * HOP - len(clip.waveform))) for clip in clips]
    return Voice(np.concatenate([clip.mel_cepstra for clip in clips]), pitch_hz, np.concatenate(padded))


def convert_by_vocoder(donor: Analysis, target: Voice, rng: np.random.Generator) -> Samples:
    """Synthesise the target's envelopes on the donor's intonation, moved to the target's pitch."""
    hertz = donor.pitch.hertz * (target.pitch_hz / np.median(donor.pitch.hertz))
    pitch = Pitch(np.clip(hertz, LOWEST_PITCH_HZ, HIGHEST_PITCH_HZ), donor.pitch.voiced)
    cepstra = _nearest_cepstra(donor, target, int(rng.integers(1, 5)))
    return follow_loudness(source_filter(cepstra, pitch, len(donor.waveform), rng), donor)


def convert_by_filter(donor: Analysis, target: Voice, rng: np.random.Generator) -> Samples:
    """Filter the donor's own waveform by the difference of the envelopes, so that the source stays natural."""
    difference = _nearest_cepstra(donor, target) - scipy.ndimage.uniform_filter1d(donor.mel_cepstra, 3, axis=0)
    return follow_loudness(filter_frames(donor.waveform, minimum_phase(difference @ mel_cosines())), donor)


def matching_costs(donor: Analysis, target: Voice) -> Samples:
    """`[donor's frames, target's frames]`: the lower, the more they are the same sound."""
    keys = _coarse(target.mel_cepstra)
    queries = _with_statistics_of(keys, _coarse(donor.mel_cepstra))
    return np.sum(keys**2, axis=1) - 2 * queries @ keys.T


def _nearest_cepstra(donor: Analysis, target: Voice, neighbours: int = NEIGHBOURS) -> Samples:
    nearest = np.argpartition(matching_costs(donor, target), neighbours, axis=1)[:, :neighbours]
    averaged = scipy.ndimage.uniform_filter1d(target.mel_cepstra[nearest].mean(axis=1), 3, axis=0)
    # Averaging muffles the voice. Restoring its variance wins back much of the likeness.
    return _with_statistics_of(target.mel_cepstra, averaged)


def _coarse(mel_cepstra: Samples) -> Samples:
    return scipy.ndimage.uniform_filter1d(mel_cepstra[:, :MATCHED_CEPSTRA], 5, axis=0)


def _with_statistics_of(reference: Samples, cepstra: Samples) -> Samples:
    standard = (cepstra - cepstra.mean(axis=0)) / (cepstra.std(axis=0) + 1e-6)
    return standard * reference.std(axis=0) + reference.mean(axis=0)
