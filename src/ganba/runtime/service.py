"""Requests from strangers to answers. A request holds audio itself, and never names a file."""

import base64
import os
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ganba.errors import InputError
from ganba.runtime.system import System
from ganba.runtime.voiceprint import Voiceprint

MAX_ROWS = 64
TASKS = ("auto", "score", "verify", "enrol")
_BASE64 = re.compile(rb"(?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")

Row = Mapping[str, Any]


class Service:
    def __init__(self, bundle: str) -> None:
        self._system = System(bundle, os.environ.get("GANBA_DEVICE", "auto"), threads=1)
        # A request for each core. More at once would add memory, and no throughput.
        self._turns = threading.Semaphore(os.cpu_count() or 1)

    def answer(self, rows: Sequence[Row], task: str) -> list[dict[str, Any]]:
        """An answer for each row, or one voiceprint of them all. `auto` verifies if any row has a voiceprint."""
        if task not in TASKS:
            raise InputError(f"There is no task {task!r}. Choose one of {', '.join(TASKS)}.")
        if not 0 < len(rows) <= MAX_ROWS:
            raise InputError(f"The request has {len(rows)} rows. Send 1 to {MAX_ROWS}.")
        verifies = task == "verify" or (task == "auto" and any("voiceprint" in row for row in rows))
        position = 0
        try:
            with self._turns:
                if task == "enrol":
                    clips = (_audio(rows[(position := index)]) for index in range(len(rows)))
                    return [{"voiceprint": self._system.enrol(clips).to_json()}]
                return [self._judge(rows[(position := index)], verifies) for index in range(len(rows))]
        except InputError as error:
            raise InputError(f"Row {position + 1}: {error}") from error

    def _judge(self, row: Row, verifies: bool) -> dict[str, Any]:
        if not verifies:
            return asdict(self._system.score(_audio(row)))
        if not isinstance(row.get("voiceprint"), str):
            raise InputError("The voiceprint is missing or is not a string. Send the text that `ganba enrol` wrote.")
        return asdict(self._system.verify(Voiceprint.from_json(row["voiceprint"]), _audio(row)))


def _audio(row: Row) -> bytes:
    audio = row.get("audio")
    if not isinstance(audio, bytes):
        raise InputError("The audio is missing. Send the bytes of an audio file, in base64.")
    # MLflow decodes `dataframe_records` but not `inputs`. No audio file is itself valid base64.
    return base64.b64decode(audio) if _BASE64.fullmatch(audio) else audio
