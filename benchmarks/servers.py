"""Both HTTP servers on loopback, and a client for them."""

import base64
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from ganba.tracking.registry import register_bundle
from ganba.tracking.store import ARTIFACTS, connect, tracking_uri

START_SECONDS = 180
# Less than the time for which uvicorn keeps an idle connection.
REUSE_SECONDS = 3
_BOUNDARY = "8f1c0b7e5a2d4f3c9e6b"


@dataclass(frozen=True)
class Message:
    path: str
    body: bytes
    content_type: str


@dataclass(frozen=True)
class Reply:
    status: int
    text: str
    model: str | None


def form(task: str, *parts: tuple[str, bytes]) -> Message:
    """For `ganba serve`."""
    head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="%s"; filename="upload"\r\n\r\n'
    body = b"".join((head % name).encode() + content + b"\r\n" for name, content in parts)
    return Message(f"/{task}", body + f"--{_BOUNDARY}--\r\n".encode(), f"multipart/form-data; boundary={_BOUNDARY}")


def invocation(document: Any) -> Message:
    """For `mlflow models serve`."""
    text = document if isinstance(document, str) else json.dumps(document)
    return Message("/invocations", text.encode(), "application/json")


def request(audio: bytes, **columns: str) -> dict[str, Any]:
    return {"dataframe_records": [{"audio": base64.b64encode(audio).decode(), **columns}]}


@dataclass(frozen=True)
class Server:
    """Each thread of the client keeps a connection of its own."""

    port: int
    pid: int
    _kept: threading.local = field(default_factory=threading.local)

    def send(self, message: Message, method: str = "POST", headers: Mapping[str, str] | None = None) -> Reply:
        connection, used = vars(self._kept).pop("connection", (None, 0))
        if connection is None or time.monotonic() - used > REUSE_SECONDS:
            connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = {"Content-Type": message.content_type, **(headers or {})}
        connection.request(method, message.path, message.body, headers)
        response = connection.getresponse()
        reply = Reply(response.status, response.read().decode(), response.getheader("Ganba-Model"))
        self._kept.connection = connection, time.monotonic()
        return reply

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Reply:
        return self.send(Message(path, b"", "text/plain"), "GET", headers)

    def post(self, document: Any) -> tuple[int, str]:
        reply = self.send(invocation(document))
        return reply.status, reply.text

    def megabytes(self) -> int:
        process = psutil.Process(self.pid)
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True))) >> 20


def serve(address: str, root: Path, **environment: str) -> AbstractContextManager[Server]:
    """`mlflow models serve` for a model in the store at `root`."""
    command = ["mlflow", "models", "serve", "-m", address, "--env-manager=local"]
    return running(command, root, MLFLOW_TRACKING_URI=tracking_uri(root), **environment)


def ganba_serve(model: str | Path, root: Path, *options: str, **environment: str) -> AbstractContextManager[Server]:
    return running(["ganba", "serve", "--model", str(model), *options], root, **environment)


@contextmanager
def running(command: list[str], root: Path, **environment: str) -> Iterator[Server]:
    """A server on a free loopback port. It is killed on leaving, with all that it started."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | environment
    log = root / f"server-{port}.log"
    with log.open("w") as out:
        process = subprocess.Popen(
            [*command, "--port", str(port)], cwd=root, env=environment, stdout=out, stderr=out, start_new_session=True
        )
    server, deadline = Server(port, process.pid), time.monotonic() + START_SECONDS
    try:
        while not _answers(server):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def register(bundle: Path, root: Path) -> int:
    """The bundle's new version in the store at `root`."""
    client = connect(root)
    found = client.get_experiment_by_name("serving")
    experiment = found.experiment_id if found else client.create_experiment("serving", (root / ARTIFACTS).as_uri())
    return register_bundle(client, client.create_run(experiment).info.run_id, bundle, "", {})


def _answers(server: Server) -> bool:
    try:
        return server.get("/health").status == 200
    except ConnectionError:
        return False
