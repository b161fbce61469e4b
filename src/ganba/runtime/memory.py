"""A server gives memory back to the system once a burst of work is over."""

import ctypes
import platform
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from ganba.runtime.system import System

IDLE_SECONDS = 1.0
# Less work than this has taken little memory, and light traffic should not pay for taking it again each time.
BURST_SECONDS = 0.25


class Housekeeper:
    """Its thread ends when it is dropped. A count that two threads lose between them only delays a release."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._worked = self._seen = 0.0
        self.release()
        threading.Thread(target=_keep_house, args=(weakref.ref(self),), daemon=True).start()

    @contextmanager
    def working(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self._worked += time.monotonic() - started

    def release_if_idle(self) -> None:
        if self._worked == self._seen > BURST_SECONDS:
            self._worked = 0.0
            self.release()
        self._seen = self._worked

    def release(self) -> None:
        self._system.release_memory()
        if platform.libc_ver()[0] == "glibc":
            # It would keep what was freed, for ever.
            ctypes.CDLL(None).malloc_trim(0)


def _keep_house(reference: "weakref.ref[Housekeeper]") -> None:
    while housekeeper := reference():
        housekeeper.release_if_idle()
        del housekeeper
        time.sleep(IDLE_SECONDS)
