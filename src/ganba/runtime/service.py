"""A table of requests, as MLflow's server takes them, to a table of answers.

The model file of every registered version calls `Service`, and gets this one wherever ganba is imported already.
"""

import base64
import binascii
import os
import re
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from ganba.errors import InputError
from ganba.runtime.decision_log import DecisionLog
from ganba.runtime.responder import (
    CORES,
    FIELDS,
    MAX_RECORDINGS,
    OPTIONS,
    Answer,
    Request,
    Responder,
    check_fields,
    shown,
)

TASKS = ("auto", *FIELDS)
# The rest of the server's time limit is for reading the request, and for the stretch that is running.
SHARE_OF_TIMEOUT = 2 / 3
_BASE64 = re.compile(rb"[A-Za-z0-9+/\r\n]++[=\r\n]*+")

Row = Mapping[str, Any]


class Service:
    """A request's waiting and work stop before the server would time out. Rows that are left get an error each."""

    def __init__(self, bundle: str) -> None:
        log = DecisionLog(Path(path)) if (path := os.environ.get("GANBA_DECISION_LOG")) else None
        self._responder = Responder(bundle, os.environ.get("GANBA_DEVICE", "auto"), log)
        self._seconds = SHARE_OF_TIMEOUT * float(os.environ.get("MLFLOW_SCORING_SERVER_REQUEST_TIMEOUT", 60))
        # A recording for each core. More at once would add memory, and no throughput.
        self._workers = ThreadPoolExecutor(CORES)

    def answer(self, rows: Sequence[Row], task: str) -> list[Answer]:
        """An answer or an `error` for each row, or one voiceprint of them all. Raises if there is no answer at all."""
        task = _checked_task(rows, task)
        groups = [rows] if task == "enrol" else [[row] for row in rows]
        answer_group = partial(self._answer_group, task, time.monotonic() + self._seconds)
        answers: list[Answer] = []
        # A few at a time, so that another request's rows need not wait for all of these.
        for first in range(0, len(groups), CORES):
            answers += self._workers.map(answer_group, groups[first : first + CORES])
        if all("error" in answer for answer in answers):
            raise InputError(("" if task == "enrol" else "Row 1: ") + answers[0]["error"])
        columns = {name: None for answer in answers for name in answer}
        return [columns | answer for answer in answers]

    def _answer_group(self, task: str, deadline: float, rows: Sequence[Row]) -> Answer:
        def check_time() -> None:
            if time.monotonic() > deadline:
                raise InputError(f"The request's {self._seconds:g} s ran out. Send this audio again, in fewer rows.")

        voiceprint = rows[0].get("voiceprint")
        audios = [partial(_audio, row.get("audio")) for row in rows]
        options = [{name: _option(row[name]) for name in OPTIONS[task] if _is_given(row.get(name))} for row in rows]
        try:
            if any(each != options[0] for each in options):
                raise InputError("The rows of an enrolment differ in their channel. Give them all the same one.")
            request = Request(task, audios, voiceprint if isinstance(voiceprint, str) else None, options[0])
            return self._responder.answer(request, check_time)
        except InputError as error:
            return ({"accepted": False} if task == "verify" else {}) | {"error": str(error)}


def _checked_task(rows: Sequence[Row], task: str) -> str:
    if task not in TASKS:
        raise InputError(f"There is no task {shown(task)}. Choose one of {', '.join(TASKS)}.")
    if not 0 < len(rows) <= MAX_RECORDINGS:
        raise InputError(f"The request has {len(rows)} rows. Send 1 to {MAX_RECORDINGS}.")
    names = {name: None for row in rows for name in row}
    if task == "auto":
        task = "score" if set(names) <= {*FIELDS["score"], *OPTIONS["score"]} else "verify"
    check_fields(task, names)
    return task


def _is_given(cell: object) -> bool:
    """A table has NaN where a row lacks a field."""
    return cell is not None and cell == cell


def _option(cell: object) -> object:
    """NaN in one row makes floats of the other rows' numbers."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _audio(cell: object) -> bytes:
    if not isinstance(cell, str | bytes):
        raise InputError("The audio is missing. Send the bytes of an audio file, in base64.")
    content = cell.encode(errors="replace") if isinstance(cell, str) else cell
    # Python callers may give the file itself. No audio file is valid base64.
    if not _BASE64.fullmatch(content):
        return content
    try:
        return base64.b64decode(content)
    except binascii.Error as error:
        raise InputError("The audio is not whole base64. Encode the file again.") from error
