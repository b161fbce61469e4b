"""A bundle's voice biometric system: score, enrol and verify."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, RunOptions

from ganba import SAMPLE_RATE
from ganba.errors import InputError
from ganba.runtime.manifest import ASV_GRAPH, GATE_GRAPH, PAD_GRAPH, TANDEM_GRAPH, Manifest
from ganba.runtime.recording import Audio, Recording, RefusedAudioError
from ganba.runtime.refusals import Refusal
from ganba.runtime.sessions import CUDA, open_session
from ganba.runtime.voiceprint import Voiceprint

# How much audio is decoded ahead to find clips of one length. Small batches stay in a CPU's cache.
_CPU_BATCH_SECONDS = 8
_CUDA_BATCH_SECONDS = 240
# After more audio than this, a graph gives its working memory back.
_LONG_SECONDS = 20

Finding = TypeVar("Finding")


@dataclass(frozen=True)
class PadResult:
    score: float
    decision: Literal["bonafide", "spoof"]


@dataclass(frozen=True)
class Verification:
    """`score` is the ASV's, or None on rejection. Where both systems reject, `rejected_by` names the PAD."""

    accepted: bool
    score: float | None
    pad_score: float
    asv_score: float
    rejected_by: Literal["pad", "asv"] | None


class System:
    """One instance may be shared by threads. Audio that cannot be judged raises `InputError`."""

    def __init__(self, bundle: str | os.PathLike[str], device: str = "auto", threads: int | None = None) -> None:
        self.manifest = Manifest.load(Path(bundle))
        self._files = self.manifest.read_files(Path(bundle))
        self._threads = threads
        self._lock = threading.Lock()
        self._sessions: dict[str, InferenceSession] = {
            GATE_GRAPH: open_session(self._files[GATE_GRAPH], device, threads)
        }
        self.device = "cuda" if CUDA in self._sessions[GATE_GRAPH].get_providers() else "cpu"

    def score(self, audio: Audio) -> PadResult:
        """A long call has the score of its worst stretch."""
        return min(_each_stretch(Recording.read(audio), self._score_stretch), key=lambda result: result.score)

    def score_each(self, audios: Iterable[Audio]) -> Iterator[PadResult | InputError]:
        """A result for each clip in turn, or the error that it would raise. Clips of one length run as a batch."""
        limit = SAMPLE_RATE * (_CUDA_BATCH_SECONDS if self.device == "cuda" else _CPU_BATCH_SECONDS)
        waiting: list[Recording | InputError] = []
        samples = 0
        for audio in _several(audios):
            try:
                recording = Recording.read(audio)
            except InputError as error:
                waiting.append(error)
                continue
            if recording.is_long_call:
                yield from self._score_waiting(waiting)
                waiting, samples = [], 0
                try:
                    yield self.score(recording)
                except InputError as error:
                    yield error
                continue
            waiting.append(recording)
            samples += len(recording.waveform)
            if samples >= limit:
                yield from self._score_waiting(waiting)
                waiting, samples = [], 0
        yield from self._score_waiting(waiting)

    def enrol(self, audios: Audio | Iterable[Audio]) -> Voiceprint:
        """The voiceprint of one speaker's recordings. One that the PAD rejects stops the enrolment."""
        embeddings = [
            np.mean(_each_stretch(Recording.read(audio), self._embed_genuine), axis=0) for audio in _several(audios)
        ]
        if not embeddings:
            raise InputError("There is no audio to enrol. Give at least one recording.")
        return Voiceprint(self.manifest.asv_id, len(embeddings), tuple(np.mean(embeddings, axis=0).tolist()))

    def verify(self, voiceprint: Voiceprint, audio: Audio) -> Verification:
        """The decision is that of `tandem.onnx`. A long call is accepted only if every stretch of it is."""
        self._check_voiceprint(voiceprint)
        results = _each_stretch(Recording.read(audio), lambda stretch: self._verify_stretch(voiceprint, stretch))
        pad, asv = (float(scores) for scores in np.min([(one.pad_score, one.asv_score) for one in results], axis=0))
        if all(result.accepted for result in results):
            return Verification(True, asv, pad, asv, None)
        return self._rejection(pad, asv)

    def release_memory(self) -> None:
        """Open every graph, and have each give back the working memory that earlier clips made it take."""
        second = np.zeros((1, SAMPLE_RATE), np.float32)
        for graph in (GATE_GRAPH, PAD_GRAPH, ASV_GRAPH):
            self._run(graph, shrink=True, waveform=second)
        voiceprint = np.ones((1, self.manifest.embedding_size), np.float32)
        self._run(TANDEM_GRAPH, shrink=True, waveform=second, voiceprint=voiceprint)

    def _score_stretch(self, recording: Recording) -> PadResult:
        (result,) = self._score_batch([recording])
        if isinstance(result, InputError):
            raise result
        return result

    def _embed_genuine(self, recording: Recording) -> NDArray[np.float32]:
        result = self._score_stretch(recording)
        if result.decision == "spoof":
            raise InputError(
                f"{recording.name} cannot be enrolled: the PAD rejects it as a spoof (score {result.score:.2f}, "
                f"threshold {self.manifest.pad_threshold:.2f}). Leave it out, or record it again."
            )
        return self._run(ASV_GRAPH, waveform=recording.waveform[None])[0][0]

    def _verify_stretch(self, voiceprint: Voiceprint, recording: Recording) -> Verification:
        waveform, enrolled = recording.waveform[None], np.array([voiceprint.embedding], np.float32)
        score, pad, asv = (out.item() for out in self._run(TANDEM_GRAPH, waveform=waveform, voiceprint=enrolled))
        if np.isfinite(score):
            return Verification(True, score, pad, asv, None)
        if code := self._run(GATE_GRAPH, waveform=waveform)[0].item():
            raise recording.refused(code)
        return self._rejection(pad, asv)

    def _rejection(self, pad: float, asv: float) -> Verification:
        return Verification(False, None, pad, asv, "asv" if pad >= self.manifest.pad_threshold else "pad")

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

    def _score_waiting(self, waiting: list[Recording | InputError]) -> list[PadResult | InputError]:
        results: dict[int, PadResult | InputError] = {}
        by_length: dict[int, dict[int, Recording]] = defaultdict(dict)
        for position, item in enumerate(waiting):
            if isinstance(item, InputError):
                results[position] = item
            else:
                by_length[len(item.waveform)][position] = item
        for batch in by_length.values():
            results.update(zip(batch, self._score_batch(list(batch.values())), strict=True))
        return [results[position] for position in range(len(waiting))]

    def _score_batch(self, recordings: list[Recording]) -> list[PadResult | InputError]:
        waveforms = np.stack([recording.waveform for recording in recordings])
        codes = self._run(GATE_GRAPH, waveform=waveforms)[0]
        usable = codes == Refusal.NONE
        scores = np.full(len(recordings), np.nan)
        if usable.any():
            scores[usable] = self._run(PAD_GRAPH, waveform=waveforms[usable])[0]
        threshold = self.manifest.pad_threshold
        return [
            recording.refused(code) if code else PadResult(score, "bonafide" if score >= threshold else "spoof")
            for recording, code, score in zip(recordings, codes.tolist(), scores.tolist(), strict=True)
        ]

    def _run(self, graph: str, *, shrink: bool = False, **inputs: NDArray[np.float32]) -> list[NDArray[Any]]:
        # A graph is opened when first needed, so that a command pays only for those that it uses.
        with self._lock:
            if graph not in self._sessions:
                self._sessions[graph] = open_session(self._files[graph], self.device, self._threads)
        options = RunOptions()
        if self.device == "cpu" and (shrink or inputs["waveform"].size > _LONG_SECONDS * SAMPLE_RATE):
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        return self._sessions[graph].run(None, inputs, options)


def _each_stretch(recording: Recording, judge: Callable[[Recording], Finding]) -> list[Finding]:
    """Only silence is passed over. A spoof could hide in a stretch that is refused for any other cause."""
    findings = []
    for stretch in recording.stretches():
        try:
            findings.append(judge(stretch))
        except RefusedAudioError as error:
            if error.refusal != Refusal.SILENT:
                raise
    if not findings:
        raise recording.refused(Refusal.SILENT)
    return findings


def _several(audios: Audio | Iterable[Audio]) -> Iterable[Audio]:
    """A lone path, bytes or waveform is iterable too, but is one recording."""
    if isinstance(audios, str | os.PathLike | bytes | Recording) or (
        isinstance(audios, np.ndarray) and audios.ndim == 1
    ):
        return [audios]
    return audios
