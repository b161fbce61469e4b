"""The routes of `ganba serve`."""

import logging
from dataclasses import dataclass
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from ganba.errors import InputError, TooLongError
from ganba.runtime.answers import PadResult, Verification
from ganba.runtime.decision_log import LogError
from ganba.runtime.recording import MAX_SECONDS
from ganba.runtime.responder import shown
from ganba.runtime.voiceprint import FORMAT_VERSION, Voiceprint
from ganba.serving.door import Door, Rules, refusal, too_large
from ganba.serving.forms import describe_form, read_form, receive_form
from ganba.serving.lanes import BusyError, ClientGoneError, Lanes
from ganba.serving.live_model import LiveModel
from ganba.serving.monitoring import Monitor

MODEL_HEADER = "Ganba-Model"
# The status under which nginx counts a request whose client has gone.
CLIENT_GONE = 499
STATUSES = {
    TooLongError: 413,
    InputError: 422,
    BusyError: 503,
    LogError: 503,
    ClientGoneError: CLIENT_GONE,
    ClientDisconnect: CLIENT_GONE,
}
REFUSALS = {
    400: "The form is malformed",
    401: "The token is missing or wrong",
    408: "The upload stalled",
    413: "The request is too large, or its audio too long",
    415: "The request is not a multipart form",
    422: "A field is unknown or missing, or the audio or the voiceprint cannot be used",
    503: "Too much work is waiting, or the decision log cannot be written",
}
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Refusal:
    error: str


@dataclass(frozen=True)
class Health:
    """`stale` means that the alias cannot be followed, and the last good model is still answering."""

    status: Literal["ok", "stale"]
    model: str
    version: int | None


@dataclass(frozen=True)
class VoiceprintFile(Voiceprint):
    format_version: int = FORMAT_VERSION


def create_app(model: LiveModel, rules: Rules, lanes: Lanes) -> ASGIApp:
    monitor = Monitor(model, lanes)
    app = FastAPI(
        title="ganba",
        version="1",
        description=f"A request may hold {rules.max_bytes / 1e6:g} MB, and a recording {MAX_SECONDS:g} s. "
        f"The header `{MODEL_HEADER}` of an answer names the model that gave it.",
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=rules.max_bytes,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    secured: dict[str, Any] = {"security": [{"token": []}]} if rules.token else {}

    def add_task(task: str, result: type, description: str) -> None:
        async def answer(request: Request) -> Response:
            for name in request.query_params:
                raise InputError(f"The parameter {shown(name)} is unknown. Send every field in the form.")
            async with receive_form(request) as form:
                responder = model.responder
                fields = await lanes.answer(responder, *read_form(task, form), request.scope["lane"], request.receive)
            monitor.count_decision(task, fields)
            headers = {MODEL_HEADER: responder.model}
            if task == "enrol":
                return Response(fields["voiceprint"], headers=headers, media_type="application/json")
            return JSONResponse(fields, headers=headers)

        app.post(
            f"/{task}",
            name=task,
            operation_id=task,
            description=description,
            response_model=result,
            responses={status: {"model": Refusal, "description": words} for status, words in REFUSALS.items()},
            openapi_extra=describe_form(task) | secured,
        )(answer)

    add_task("score", PadResult, "Say whether a recording is bona fide or a spoof. This verifies no one.")
    add_task("enrol", VoiceprintFile, "Make a voiceprint from recordings of one speaker. The service does not keep it.")
    add_task("verify", Verification, "Check that a recording is the enrolled speaker, and bona fide.")

    @app.get("/health")
    async def health() -> Health:
        responder = model.responder
        return Health("stale" if model.is_stale else "ok", responder.model, responder.version)

    unauthorised = {"description": REFUSALS[401], "content": {"application/json": {}}}

    @app.get("/metrics", response_class=PlainTextResponse, responses={401: unauthorised}, openapi_extra=secured)
    async def metrics() -> Response:
        """In Prometheus's format."""
        return Response(monitor.page(), media_type=CONTENT_TYPE_LATEST)

    _answer_errors_in_json(app, rules)
    if rules.token:
        app.openapi()["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return Door(app, rules, lanes, monitor)


def _answer_errors_in_json(app: FastAPI, rules: Rules) -> None:
    async def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, LogError):
            logger.error("%s", error)
        return refusal(next(status for kind, status in STATUSES.items() if isinstance(error, kind)), str(error))

    async def refuse_as_http(request: Request, error: Any) -> Response:
        response = refusal(error.status_code, too_large(rules) if error.status_code == 413 else error.detail)
        response.headers.update(error.headers or {})
        return response

    for kind in STATUSES:
        app.add_exception_handler(kind, refuse)
    app.add_exception_handler(HTTPException, refuse_as_http)
