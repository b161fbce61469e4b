"""Two queues of work, so that a long call never stands in front of a short one."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from ganba.errors import GanbaError, TooLongError
from ganba.runtime.responder import CORES, Answer, Request, Responder

SHORT_SECONDS = 30.0
# As much as that takes in 16-bit stereo at 48 kHz.
SHORT_BYTES = 6_000_000
LONG_NICENESS = 10


class BusyError(GanbaError):
    """A lane has no place left."""


class ClientGoneError(GanbaError):
    """No one waits for the answer."""


class Lane:
    """`places` requests may be uploading, waiting or running. Only the event loop counts them."""

    def __init__(self, name: str, places: int, threads: int, niceness: int = 0) -> None:
        self.name, self.places, self.taken = name, places, 0
        self.workers = ThreadPoolExecutor(threads, name, _yield_to_others, (niceness,))

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.taken >= self.places:
            raise BusyError(f"The limit of {self.places} {self.name} requests at once is reached. Try again shortly.")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class Lanes:
    def __init__(self, short_places: int, long_places: int) -> None:
        self.short = Lane("short", short_places, CORES)
        self.long = Lane("long", long_places, max(1, CORES // 2), LONG_NICENESS)

    def for_size(self, size: int) -> Lane:
        return self.long if size > SHORT_BYTES else self.short

    async def answer(
        self,
        responder: Responder,
        request: Request,
        size: int,
        placed: Lane,
        departure: Callable[[], Awaitable[object]],
    ) -> Answer:
        """The request has a place in the lane `placed`. `departure` returns when its client has gone."""
        if placed is self.long:
            return await _run(self.long, lambda check: responder.answer(request, check), departure)
        if self.for_size(size) is self.short:
            # A small file may still hold a long call. Its header says so, or else the first seconds of decoding.
            seconds = SHORT_SECONDS / max(1, len(request.audios))
            with suppress(TooLongError):
                return await _run(self.short, lambda check: responder.answer(request, check, seconds), departure)
        with self.long.place():
            return await self.answer(responder, request, size, self.long, departure)


async def _run(
    lane: Lane, work: Callable[[Callable[[], None]], Answer], departure: Callable[[], Awaitable[object]]
) -> Answer:
    abandoned = threading.Event()

    def check_wanted() -> None:
        if abandoned.is_set():
            raise ClientGoneError

    answer = asyncio.get_running_loop().run_in_executor(lane.workers, work, check_wanted)
    gone = asyncio.ensure_future(departure())
    try:
        await asyncio.wait((answer, gone), return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientGoneError
        return answer.result()
    finally:
        abandoned.set()
        answer.cancel()
        gone.cancel()
        # An error's traceback holds this frame, and the future holds the error: a cycle that would keep the audio.
        del answer


def _yield_to_others(niceness: int) -> None:
    # Elsewhere, a priority is the whole process's.
    if niceness and sys.platform == "linux":
        os.nice(niceness)
