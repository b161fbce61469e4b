"""Requests from strangers to answers, for both HTTP servers. A request holds audio itself, and never names a file."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ganba.audio.channels import channel_number
from ganba.errors import InputError
from ganba.runtime.answers import Judgement
from ganba.runtime.decision_log import DecisionLog
from ganba.runtime.memory import Housekeeper
from ganba.runtime.recording import MAX_SECONDS, Recording
from ganba.runtime.system import System
from ganba.runtime.tone import measure_tone
from ganba.runtime.voiceprint import Voiceprint

MAX_RECORDINGS = 64
FIELDS = {"score": ("audio",), "enrol": ("audio",), "verify": ("audio", "voiceprint")}
OPTIONS = {"score": ("channel", "segments"), "enrol": ("channel",), "verify": ("channel", "segments")}
TRUTHS = {"true": True, "1": True, "false": False, "0": False}
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_SHOWN_CHARACTERS = 24

Answer = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """Each of `audios` gives the bytes of a file when it is called, so that one at a time is in memory."""

    task: str
    audios: Sequence[Callable[[], bytes]]
    voiceprint: str | None = None
    options: Mapping[str, object] = field(default_factory=dict)

    @property
    def wants_segments(self) -> bool:
        word = str(self.options.get("segments", False)).lower()
        if word not in TRUTHS:
            raise InputError(f"segments is {shown(word)}. Send true or false.")
        return TRUTHS[word]


class Responder:
    """One bundle. `version` is its number in the registry, if it came from there."""

    def __init__(
        self, bundle: str | os.PathLike[str], device: str, log: DecisionLog | None, version: int | None = None
    ) -> None:
        self._system, self._log = System(bundle, device, threads=1), log
        self.manifest, self.version = self._system.manifest, version
        self.model = self.manifest.id
        self._housekeeper = Housekeeper(self._system)

    def answer(self, request: Request, check_wanted: Callable[[], None], max_seconds: float = MAX_SECONDS) -> Answer:
        """The fields of the command's `--json`. An enrolment gives the text of a `voiceprint`."""
        with self._housekeeper.working():
            return self._answer(request, _recordings(request, check_wanted, max_seconds))

    def _answer(self, request: Request, recordings: Iterator[Recording]) -> Answer:
        if request.task == "enrol":
            voiceprint = self._system.enrol(recordings)
            self._record("enrol", {"clips": voiceprint.clips})
            return {"voiceprint": voiceprint.to_json()}
        segments = request.wants_segments
        if request.task == "score":
            result = self._system.score(recording := next(recordings), segments=segments)
            self._record("score", {"pad_score": result.score, "decision": result.decision}, result, recording)
            return result.to_fields()
        if request.voiceprint is None:
            raise InputError("The voiceprint is missing or is not a string. Send the text that `ganba enrol` wrote.")
        voiceprint = Voiceprint.from_json(request.voiceprint)
        verified = self._system.verify(voiceprint, recording := next(recordings), segments=segments)
        outcome = {name: getattr(verified, name) for name in ("accepted", "pad_score", "asv_score", "rejected_by")}
        self._record("verify", outcome, verified, recording)
        return verified.to_fields()

    def _record(
        self, task: str, outcome: Answer, judged: Judgement | None = None, recording: Recording | None = None
    ) -> None:
        if self._log:
            if judged and recording:
                outcome = outcome | {"seconds": round(judged.seconds, 1), "band": judged.band}
                outcome |= measure_tone(recording.waveform)
            thresholds = {"pad_threshold": self.manifest.pad_threshold, "asv_threshold": self.manifest.asv_threshold}
            self._log.write({"task": task, "model": self.model, "version": self.version, **thresholds, **outcome})


def check_fields(task: str, names: Iterable[object]) -> None:
    """A misspelt field must not pass for an absent one."""
    for name in names:
        if name not in (*FIELDS[task], *OPTIONS[task]):
            needed, optional = (" and ".join(known[task]) for known in (FIELDS, OPTIONS))
            raise InputError(f"The field {shown(name)} is unknown. To {task}, send only {needed}, and any {optional}.")


def shown(text: object) -> str:
    """A client's text for a message: quoted, and too short to be a recording."""
    return repr(str(text)[:_SHOWN_CHARACTERS])


def _recordings(request: Request, check_wanted: Callable[[], None], max_seconds: float) -> Iterator[Recording]:
    most = MAX_RECORDINGS if request.task == "enrol" else 1
    if not 0 < len(request.audios) <= most:
        limit = f"1 to {most}" if most > 1 else "one"
        raise InputError(f"The request has {len(request.audios)} recordings. To {request.task}, send {limit} as audio.")
    channel = channel_number(str(request.options["channel"])) if "channel" in request.options else None
    for number, audio in enumerate(request.audios, 1):
        check_wanted()
        name = f"Recording {number}" if len(request.audios) > 1 else "The audio"
        try:
            recording = Recording.read(audio(), max_seconds, channel)
        except InputError as error:
            error.args = (str(error).replace("The audio", name, 1),)
            raise
        yield replace(recording, name=name, check_wanted=check_wanted)
