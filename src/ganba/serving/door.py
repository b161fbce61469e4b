"""What a request must pass before its body is read: the token, the limit on size and a place in a lane."""

import asyncio
import secrets
import time
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ganba.runtime.responder import FIELDS
from ganba.serving.lanes import BusyError, Lanes
from ganba.serving.monitoring import Monitor

OPEN_PATHS = ("/health", "/docs", "/openapi.json")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


@dataclass(frozen=True)
class Rules:
    token: str | None
    max_bytes: int
    upload_seconds: float


def refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status, _HEADERS.get(status))


class Door:
    def __init__(self, app: ASGIApp, rules: Rules, lanes: Lanes, monitor: Monitor) -> None:
        self._app, self._rules, self._lanes, self._monitor = app, rules, lanes, monitor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in OPEN_PATHS:
            await self._app(scope, receive, send)
            return
        task, started = scope["path"].removeprefix("/"), time.monotonic()

        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start" and task in FIELDS:
                self._monitor.count_request(task, message["status"], time.monotonic() - started)
            await send(message)

        await self._choose(task, Headers(scope=scope))(scope, receive, count_and_send)

    def _choose(self, task: str, headers: Headers) -> ASGIApp:
        if self._rules.token and not _holds_token(headers, self._rules.token):
            return refusal(401, "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`.")
        if _stated_size(headers) > self._rules.max_bytes:
            return refusal(413, too_large(self._rules))
        return self._admit if task in FIELDS else self._app

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        lane = scope["lane"] = self._lanes.for_size(_stated_size(Headers(scope=scope)))
        try:
            with lane.place():
                await self._app(scope, _with_deadline(receive, self._rules.upload_seconds), send)
        except BusyError as error:
            await refusal(503, str(error))(scope, receive, send)


def too_large(rules: Rules) -> str:
    return f"The request is larger than the limit of {rules.max_bytes / 1e6:g} MB. Send shorter audio, or FLAC."


def _stated_size(headers: Headers) -> int:
    return int(headers.get("content-length", 0))


def _holds_token(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode("latin-1"), token.encode())


def _with_deadline(receive: Receive, seconds: float) -> Receive:
    """A stalled upload must not keep its place."""
    deadline: float | None = asyncio.get_running_loop().time() + seconds

    async def receive_in_time() -> Message:
        nonlocal deadline
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"The upload took longer than the limit of {seconds:g} s.") from None
        if not message.get("more_body"):
            deadline = None
        return message

    return receive_in_time
