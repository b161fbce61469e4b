"""One pass over a clip or a call: the PAD's scores along it, and its speech in stretches for the ASV."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ganba import SAMPLE_RATE
from ganba.runtime.answers import Segment
from ganba.runtime.graphs import Graphs, Screening
from ganba.runtime.pooling import along_call
from ganba.runtime.recording import Recording, Waveform
from ganba.runtime.refusals import MIN_SPEECH_SECONDS, Refusal
from ganba.runtime.utterances import Piece, SpeechFinder

# Of speech. Ten seconds of a spoof hold at least the first, and the second is ample for the ASV.
PAD_STRETCH_SECONDS, ASV_STRETCH_SECONDS = 6.0, 12.0
# As within a clip: what is half spoof scores as its spoof does.
PAD_PENALTY = 1.0

Listener = Callable[[Waveform], None]


@dataclass(frozen=True)
class Heard:
    seconds: float
    speech_seconds: float
    is_telephone: bool
    segments: tuple[Segment, ...]

    @classmethod
    def of_clip(cls, waveform: Waveform, screening: Screening, score: float) -> "Heard":
        seconds = len(waveform) / SAMPLE_RATE
        return cls(seconds, screening.speech_seconds, screening.is_telephone, (Segment(0.0, seconds, score),))

    @property
    def worst(self) -> Segment:
        return min(self.segments, key=lambda segment: segment.score)


def hear(graphs: Graphs, recording: Recording, spread: float, listener: Listener = lambda speech: None) -> Heard:
    """`listener` gets just the speech that the PAD judges. `spread` is that of genuine stretches' scores."""
    if not recording.is_call:
        (screening,) = graphs.screen(recording.waveform[None])
        if screening.refusal:
            raise recording.refused(screening.refusal)
        listener(recording.waveform)
        return Heard.of_clip(recording.waveform, screening, graphs.pad_scores(recording.waveform[None])[0])

    finder, spans, scores, bands = SpeechFinder(recording), list[tuple[float, float]](), list[float](), Counter[bool]()
    for pieces in _stretches(finder):
        recording.check_wanted()
        speech = np.concatenate([piece.waveform for piece in pieces])
        (screening,) = graphs.screen(speech[None])
        if screening.refusal in (Refusal.TELEPHONE_BAND, Refusal.WIDE_BAND):
            raise recording.refused(screening.refusal)
        if not screening.refusal:
            listener(speech)
            spans += [(piece.start, piece.seconds) for piece in pieces]
            scores += [graphs.pad_scores(piece.waveform[None])[0] for piece in pieces]
            bands[screening.is_telephone] += len(speech)
    if not spans:
        raise recording.refused(Refusal.NOT_SPEECH if finder.has_sound else Refusal.SILENT)
    if bands.total() < MIN_SPEECH_SECONDS * SAMPLE_RATE:
        raise recording.refused(Refusal.TOO_LITTLE_SPEECH)
    pooled = along_call(scores, [seconds for _, seconds in spans], PAD_STRETCH_SECONDS, spread, PAD_PENALTY).tolist()
    segments = (
        Segment(round(at, 2), round(at + span, 2), score) for (at, span), score in zip(spans, pooled, strict=True)
    )
    return Heard(finder.seconds, bands.total() / SAMPLE_RATE, bands[True] > bands[False], tuple(segments))


def _stretches(finder: SpeechFinder) -> Iterator[list[Piece]]:
    """The last takes in what is left over, so that only a call with little speech has a short one."""
    full: list[Piece] = []
    growing: list[Piece] = []
    for piece in finder:
        growing.append(piece)
        if sum(each.seconds for each in growing) >= ASV_STRETCH_SECONDS:
            if full:
                yield full
            full, growing = growing, []
    if full or growing:
        yield full + growing
