"""Check the recordings, cut long ones into utterances, and keep the samples on disk for the renderers."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ganba import SAMPLE_RATE
from ganba.audio.decode import decode
from ganba.corpus.speakers import Speaker
from ganba.errors import InputError
from ganba.simulate.frames import HOP, Samples, frame_power

SHORTEST_S = 0.5
LONGEST_S = 10
PIECE_S = (3, 6)
SILENT_RMS = 10 ** (-70 / 20)
PAUSE_RATIO = 10 ** (-30 / 20)  # Of the level of the whole recording.


@dataclass(frozen=True)
class Source:
    """A stretch of one recording."""

    speaker: str
    clip: Path
    start: int
    stop: int
    store: Path

    def load(self) -> Samples:
        return np.array(np.load(self.store, mmap_mode="r")[self.start : self.stop])


@dataclass(frozen=True)
class Recording:
    clip: Path
    utterances: tuple[Source, ...] = ()
    pauses: tuple[Source, ...] = ()
    digest: str = ""
    problem: str = ""


def read_recordings(speaker: Speaker, store: Path) -> list[Recording]:
    store.mkdir()
    return [_read(speaker.name, clip, store / f"{number}.npy") for number, clip in enumerate(speaker.clips)]


def check_recordings(recordings: list[Recording]) -> None:
    """Refuse, in one message, every file that cannot be used."""
    problems = [recording.problem for recording in recordings if recording.problem]
    first_seen: dict[str, Recording] = {}
    for recording in recordings:
        # A copy could put the same speech in enrolment and in a test, or in two splits.
        if not recording.problem and (first := first_seen.setdefault(recording.digest, recording)) is not recording:
            problems.append(f"{recording.clip}: the same audio as {first.clip}")
    if problems:
        raise InputError(
            f"{len(problems)} of {len(recordings)} recordings cannot be used. Replace or remove them:\n  "
            + "\n  ".join(problems)
        )


def _read(speaker: str, clip: Path, store: Path) -> Recording:
    try:
        waveform = decode(clip)
    except InputError as error:
        return Recording(clip, problem=str(error))
    if len(waveform) < SHORTEST_S * SAMPLE_RATE:
        return Recording(clip, problem=f"{clip}: lasts {len(waveform) / SAMPLE_RATE:.2f} s, under {SHORTEST_S} s")
    level = waveform.std()
    if level < SILENT_RMS:
        return Recording(clip, problem=f"{clip}: is silent")
    np.save(store, waveform - waveform.mean())
    utterances: list[Source] = []
    pauses: list[Source] = []
    for start, stop in _cut(waveform):
        kind = utterances if waveform[start:stop].std() > PAUSE_RATIO * level else pauses
        kind.append(Source(speaker, clip, start, stop, store))
    return Recording(clip, tuple(utterances), tuple(pauses), hashlib.sha256(waveform.tobytes()).hexdigest())


def _cut(waveform: Samples) -> list[tuple[int, int]]:
    """Spans that cover the recording, and meet at its quietest moments."""
    shortest, longest = (seconds * SAMPLE_RATE for seconds in PIECE_S)
    spans, start = [], 0
    while len(waveform) - start > LONGEST_S * SAMPLE_RATE:
        margin = 8  # The first and last frames are padded, and so look quiet.
        power = frame_power(waveform[start + shortest : start + longest], 2 * margin * HOP)
        stop = start + shortest + (margin + int(np.argmin(power[margin : -margin - 1]))) * HOP
        spans.append((start, stop))
        start = stop
    return [*spans, (start, len(waveform))]
