"""An uploaded form to a request, and its description for OpenAPI."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request as HttpRequest

from ganba.errors import InputError
from ganba.runtime.responder import FIELDS, MAX_RECORDINGS, OPTIONS, Request, check_fields
from ganba.runtime.voiceprint import LARGEST_BYTES
from ganba.serving.lanes import SHORT_BYTES

_FILE = {"type": "string", "format": "binary"}
_OPTIONS = {
    "channel": {"type": "string", "description": "left, right, or a number from 1"},
    "segments": {"type": "boolean"},
}


class _Parser(MultiPartParser):
    """Starlette's own would take a form that is cut short for one without its last field."""

    # A larger file waits on disk, without a name.
    spool_max_size = SHORT_BYTES
    is_whole = False

    def on_end(self) -> None:
        self.is_whole = True


@asynccontextmanager
async def receive_form(request: HttpRequest) -> AsyncIterator[FormData]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, "Send multipart/form-data, as in `curl -F audio=@call.wav`.")
    parser = _Parser(request.headers, request.stream(), max_files=MAX_RECORDINGS + 1, max_fields=4)
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise HTTPException(400, error.message) from error
    try:
        if not parser.is_whole:
            raise HTTPException(400, "The multipart form is cut short: it lacks its last boundary.")
        yield form
    finally:
        await form.close()


def read_form(task: str, form: FormData) -> tuple[Request, int]:
    """With the size of its audio. FastAPI's own forms would keep the last of two fields of one name, in silence."""
    check_fields(task, form)
    files = [audio for audio in form.getlist("audio") if isinstance(audio, UploadFile)]
    if len(files) != len(form.getlist("audio")):
        raise InputError("The audio must be an uploaded file, as in `curl -F audio=@call.wav`.")
    for name in ("voiceprint", *OPTIONS[task]):
        if len(form.getlist(name)) > 1:
            raise InputError(f"The request has several {name.removesuffix('s')}s. Send one.")
    voiceprint = form.get("voiceprint")
    if isinstance(voiceprint, UploadFile):
        voiceprint = voiceprint.file.read(LARGEST_BYTES).decode("utf-8-sig", errors="replace")
    audios = [lambda file=file: _content(file) for file in files]
    options = {name: form[name] for name in OPTIONS[task] if name in form}
    return Request(task, audios, voiceprint, options), sum(file.size or 0 for file in files)


def describe_form(task: str) -> dict[str, Any]:
    properties: dict[str, Any] = dict.fromkeys(FIELDS[task], _FILE)
    properties |= {name: _OPTIONS[name] for name in OPTIONS[task]}
    if task == "enrol":
        properties["audio"] = {"type": "array", "items": _FILE, "minItems": 1, "maxItems": MAX_RECORDINGS}
    schema = {"type": "object", "properties": properties, "required": FIELDS[task], "additionalProperties": False}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


def _content(upload: UploadFile) -> bytes:
    upload.file.seek(0)
    return upload.file.read()
