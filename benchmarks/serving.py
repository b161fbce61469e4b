"""Load on `mlflow models serve`, on loopback: every answer is checked, and the server's memory is watched."""

import base64
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.timing import Inputs, Row
from ganba import InputError, System
from ganba.audio.files import find_audio
from ganba.tracking.registry import register_bundle
from ganba.tracking.store import ARTIFACTS, connect, tracking_uri

CLIPS = 100
START_SECONDS = 180


@dataclass(frozen=True)
class Server:
    port: int
    pid: int

    def post(self, body: Any) -> tuple[int, str]:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            text = body if isinstance(body, str) else json.dumps(body)
            connection.request("POST", "/invocations", text.encode(), {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def processes(self) -> list[psutil.Process]:
        return psutil.Process(self.pid).children(recursive=True)


@contextmanager
def serve(address: str, root: Path) -> Iterator[Server]:
    """`mlflow models serve` for a model in the store at `root`, on a free loopback port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", address, "--env-manager=local", f"-p{port}"]
    environment = os.environ | {"PATH": path, "MLFLOW_TRACKING_URI": tracking_uri(root)}
    log = root / "server.log"
    with log.open("w") as out:
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=out, stderr=out, start_new_session=True)
    server, deadline = Server(port, process.pid), time.monotonic() + START_SECONDS
    try:
        while not _answers(server):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def register(bundle: Path, root: Path) -> str:
    """The address of the bundle in a new store at `root`."""
    client = connect(root)
    run = client.create_run(client.create_experiment("serving", (root / ARTIFACTS).as_uri()))
    return f"models:/ganba-pad/{register_bundle(client, run.info.run_id, bundle, '', {})}"


def request(audio: bytes, **columns: str) -> dict[str, Any]:
    return {"dataframe_records": [{"audio": base64.b64encode(audio).decode(), **columns}]}


def _answers(server: Server) -> bool:
    try:
        server.post("{}")
    except ConnectionError:
        return False
    return True


def _cases(system: System, files: list[Path]) -> tuple[list[tuple[str, Any]], list[tuple[str, Any]]]:
    """Good requests with the library's answers, and bad ones with words that the refusal must hold."""
    scored = dict(zip(files, system.score_each(files), strict=True))
    usable = [file for file, got in scored.items() if not isinstance(got, InputError)]
    voiceprint = system.enrol(next(file for file in usable if scored[file].decision == "bonafide"))
    good = []
    for file in usable:
        good.append((request(file.read_bytes()), asdict(scored[file])))
        verified = asdict(system.verify(voiceprint, file))
        good.append((request(file.read_bytes(), voiceprint=voiceprint.to_json()), verified))
    whole = usable[0].read_bytes()
    bad = [
        (request(b"This is text, and no audio."), "not audio"),
        (request(whole[: len(whole) // 2]), "truncated"),
        (request(whole, voiceprint="{}"), "not a voiceprint"),
        (request(whole, voiceprint=voiceprint.to_json().replace(voiceprint.asv_id, "other")), "another ASV model"),
        ({"dataframe_records": [{"sound": "AAAA"}]}, "audio"),
    ]
    return [(json.dumps(body), answer) for body, answer in good], [(json.dumps(body), words) for body, words in bad]


def _is_right(status: int, text: str, expected: Any) -> bool:
    if isinstance(expected, str):
        return 400 <= status < 500 and expected in text
    return status == 200 and json.loads(text)["predictions"] == [expected]


def rows(inputs: Inputs) -> Iterator[Row]:
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    files = find_audio([inputs.audio])
    good, bad = _cases(System(inputs.bundle, threads=1), files[:: max(1, len(files) // CLIPS)])
    with tempfile.TemporaryDirectory() as root, serve(register(inputs.bundle, Path(root)), Path(root)) as server:
        for count, clients in ((100, 1), (2000, 8)):
            plan = [bad[n // 10 % len(bad)] if n % 10 == 9 else good[(n - n // 10) % len(good)] for n in range(count)]
            yield _load(server, plan, clients)


def _load(server: Server, plan: list[tuple[str, Any]], clients: int) -> Row:
    def send(case: tuple[str, Any]) -> float:
        start = time.perf_counter()
        status, text = server.post(case[0])
        if not _is_right(status, text, case[1]):
            raise RuntimeError(f"Expected {case[1]}, but the server answered {status}: {text}")
        return time.perf_counter() - start

    latencies, megabytes, start = [], [], time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        for latency in pool.map(send, plan):
            latencies.append(latency)
            if len(latencies) % (len(plan) // 4) == 0:
                megabytes.append(sum(process.memory_info().rss for process in server.processes()) >> 20)
    seconds, (median, worst) = time.perf_counter() - start, np.percentile(latencies, [50, 99]) * 1000
    note = f"{len(plan) / seconds:.0f} a second; median {median:.0f} ms, 99th percentile {worst:.0f} ms; "
    note += f"MB after each quarter: {', '.join(map(str, megabytes))}"
    return Row("Score and verify", "HTTP", f"{len(plan):,} requests, {clients} at once", seconds, note=note)
