"""A bundle's voice biometric system: score, enrol and verify."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.bands import TELEPHONE, WIDE
from ganba.audio.channels import Channel, channel_number
from ganba.errors import InputError
from ganba.runtime.answers import PadResult, Verification
from ganba.runtime.graphs import Graphs
from ganba.runtime.hearing import ASV_STRETCH_SECONDS, Heard, hear
from ganba.runtime.manifest import Manifest
from ganba.runtime.pooling import along_call
from ganba.runtime.recording import Audio, Recording, Waveform
from ganba.runtime.reference import lowest_same_speaker, stretch_spread
from ganba.runtime.refusals import LARGEST_SAMPLE, MIN_ENROLMENT_SECONDS, MIN_VERIFICATION_SECONDS
from ganba.runtime.replays import fingerprint, is_replay
from ganba.runtime.voiceprint import MOST_FINGERPRINTS, Voiceprint

# How much audio is decoded ahead to find clips of one length. Small batches stay in a CPU's cache.
_BATCH_SECONDS = {"cpu": 8, "cuda": 240}


class System:
    """One instance may be shared by threads. Audio that cannot be judged raises `InputError`.

    `channel` is `left`, `right` or a number from 1. With `segments`, an answer has the PAD's scores along the audio.
    """

    def __init__(self, bundle: str | os.PathLike[str], device: str = "auto", threads: int | None = None) -> None:
        self.manifest = Manifest.load(Path(bundle))
        self._graphs, self._id = Graphs(Path(bundle), self.manifest, device, threads), self.manifest.id
        self._pad_spread, self._asv_spread = (stretch_spread(self.manifest, f"{one}_score") for one in ("pad", "asv"))
        self.device = self._graphs.device

    def score(self, audio: Audio, channel: Channel = None, segments: bool = False) -> PadResult:
        return self._result(hear(self._graphs, Recording.read(audio, channel=channel), self._pad_spread), segments)

    def score_each(
        self, audios: Iterable[Audio], channel: Channel = None, segments: bool = False
    ) -> Iterator[PadResult | InputError]:
        """A result for each clip in turn, or the error that it would raise. Clips of one length run as a batch."""
        channel = channel_number(channel)
        waiting: list[Recording | PadResult | InputError] = []
        samples = 0
        for audio in _several(audios):
            try:
                recording = Recording.read(audio, channel=channel)
                samples += len(recording.waveform)
                waiting.append(self.score(recording, segments=segments) if recording.is_call else recording)
            except InputError as error:
                waiting.append(error)
            if samples >= SAMPLE_RATE * _BATCH_SECONDS[self.device]:
                yield from self._score_waiting(waiting, segments)
                waiting, samples = [], 0
        yield from self._score_waiting(waiting, segments)

    def enrol(self, audios: Audio | Iterable[Audio], channel: Channel = None) -> Voiceprint:
        """The voiceprint of one speaker's recordings. A spoof or another person among them stops the enrolment."""
        embeddings, fingerprints, seconds = list[NDArray[np.float32]](), list[str](), 0.0
        for audio in _several(audios):
            embedding, speech_seconds = self._enrol_one(
                Recording.read(audio, channel=channel), embeddings, fingerprints
            )
            embeddings.append(embedding)
            seconds += speech_seconds
        if not embeddings:
            raise InputError("There is no audio to enrol. Give at least one recording.")
        if seconds < MIN_ENROLMENT_SECONDS:
            raise InputError(
                f"There is too little speech to make a voiceprint from: {seconds:.1f} s, where at least "
                f"{MIN_ENROLMENT_SECONDS:g} s are needed. Add recordings; three sentences or more work best."
            )
        mean = tuple(np.mean(embeddings, axis=0).tolist())
        return Voiceprint(self.manifest.asv_id, len(embeddings), mean, tuple(fingerprints))

    def verify(
        self, voiceprint: Voiceprint, audio: Audio, channel: Channel = None, segments: bool = False
    ) -> Verification:
        """For a clip, the decision is that of `tandem.onnx`. A recording that was enrolled is refused."""
        self._check_voiceprint(voiceprint)
        recording, scores, seconds = Recording.read(audio, channel=channel), list[float](), list[float]()

        def compare(speech: Waveform) -> None:
            if is_replay(speech, voiceprint.fingerprints):
                raise InputError(f"{recording.name} is a replay: it was enrolled in this voiceprint. Record anew.")
            scores.append(self._graphs.asv_score(speech, voiceprint.embedding))
            seconds.append(len(speech) / SAMPLE_RATE)

        heard, threshold = hear(self._graphs, recording, self._pad_spread, compare), self.manifest.asv_threshold
        if heard.speech_seconds < MIN_VERIFICATION_SECONDS:
            raise InputError(
                f"{recording.name} holds too little speech to verify: {heard.speech_seconds:.1f} s, where at least "
                f"{MIN_VERIFICATION_SECONDS:g} s is needed. Record a whole sentence."
            )
        pad = heard.worst.score
        asv = float(along_call(scores, seconds, ASV_STRETCH_SECONDS, self._asv_spread).min())
        by: Any = "pad" if not pad >= self.manifest.pad_threshold else None if asv >= threshold else "asv"
        return Verification(not by, None if by else asv, pad, asv, by, threshold, **self._about(heard, segments))

    def release_memory(self) -> None:
        self._graphs.release_memory()

    def _enrol_one(
        self, recording: Recording, earlier: list[NDArray[np.float32]], fingerprints: list[str]
    ) -> tuple[NDArray[np.float32], float]:
        own, strangers = list[NDArray[np.float32]](), list[bool]()

        def learn(speech: Waveform) -> None:
            if known := earlier or own:
                score = self._graphs.asv_score(speech, np.mean(known, axis=0))
                strangers.append(score < lowest_same_speaker(self.manifest))
            if len(fingerprints) == MOST_FINGERPRINTS:
                raise InputError(f"A voiceprint takes {MOST_FINGERPRINTS} clips, or 20 minutes of calls. Give less.")
            own.append(self._graphs.embedding(speech))
            fingerprints.append(fingerprint(speech))

        heard, threshold = hear(self._graphs, recording, self._pad_spread, learn), self.manifest.pad_threshold
        if not (worst := heard.worst).score >= threshold:
            place = f" near {worst.start:.0f} s" if recording.is_call else ""
            raise InputError(
                f"{recording.name} cannot be enrolled: the PAD rejects it as a spoof{place} (score {worst.score:.2f}, "
                f"threshold {threshold:.2f}). Leave it out, or record it again."
            )
        if any(strangers):
            raise InputError(
                f"{recording.name} cannot be enrolled: it holds another person than the speech before it. "
                "Give recordings of one speaker alone."
            )
        return np.mean(own, axis=0), heard.speech_seconds

    def _about(self, heard: Heard, segments: bool) -> dict[str, Any]:
        return {
            "band": TELEPHONE if heard.is_telephone else WIDE,
            "seconds": round(heard.seconds, 2),
            "speech_seconds": round(heard.speech_seconds, 2),
            "pad_threshold": self.manifest.pad_threshold,
            "model": self._id,
            "segments": heard.segments if segments else None,
        }

    def _result(self, heard: Heard, segments: bool) -> PadResult:
        score = heard.worst.score
        decision: Any = "bonafide" if score >= self.manifest.pad_threshold else "spoof"
        return PadResult(score, decision, **self._about(heard, segments))

    def _check_voiceprint(self, voiceprint: Voiceprint) -> None:
        if voiceprint.asv_id != self.manifest.asv_id:
            raise InputError(
                f"The voiceprint was made by another ASV model ({voiceprint.asv_id[:64]!r}; this one is "
                f"{self.manifest.asv_id!r}). Enrol the speaker again with this model."
            )
        if len(voiceprint.embedding) != self.manifest.embedding_size:
            raise InputError(
                f"The voiceprint is damaged: it has {len(voiceprint.embedding)} numbers, "
                f"not {self.manifest.embedding_size}. Enrol the speaker again."
            )
        if not 0 < np.abs(voiceprint.embedding).max() < LARGEST_SAMPLE:
            raise InputError("The voiceprint is damaged: its embedding is zero or NaN. Enrol the speaker again.")

    def _score_waiting(
        self, waiting: list[Recording | PadResult | InputError], segments: bool
    ) -> list[PadResult | InputError]:
        results: dict[int, PadResult | InputError] = {}
        by_length: dict[int, dict[int, Recording]] = defaultdict(dict)
        for position, item in enumerate(waiting):
            if isinstance(item, Recording):
                by_length[len(item.waveform)][position] = item
            else:
                results[position] = item
        for batch in by_length.values():
            results.update(zip(batch, self._score_batch(list(batch.values()), segments), strict=True))
        return [results[position] for position in range(len(waiting))]

    def _score_batch(self, recordings: list[Recording], segments: bool) -> Iterator[PadResult | InputError]:
        waveforms = np.stack([recording.waveform for recording in recordings])
        screenings = self._graphs.screen(waveforms)
        usable = [not screening.refusal for screening in screenings]
        scores = iter(self._graphs.pad_scores(waveforms[usable]) if any(usable) else [])
        for recording, screening in zip(recordings, screenings, strict=True):
            if screening.refusal:
                yield recording.refused(screening.refusal)
            else:
                yield self._result(Heard.of_clip(recording.waveform, screening, next(scores)), segments)


def _several(audios: Audio | Iterable[Audio]) -> Iterable[Audio]:
    """A lone path, bytes or waveform is iterable too, but is one recording."""
    if isinstance(audios, str | os.PathLike | bytes | Recording) or (
        isinstance(audios, np.ndarray) and audios.ndim == 1
    ):
        return [audios]
    return audios
