"""`ganba serve` beside `mlflow models serve`, on loopback and on the same bundle. Every answer is checked."""

import io
import json
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.servers import Server, form, ganba_serve, invocation, register, request, serve
from benchmarks.soak import CLIENTS, Case, mixed_cases, promote, soak, stricter
from benchmarks.timing import Inputs, Row, best_seconds
from ganba import SAMPLE_RATE, InputError, System
from ganba.audio.decode import decode
from ganba.audio.files import find_audio
from ganba.tracking.store import connect

CLIPS = 100
REQUESTS = 500
ROUNDS = 5
SOAK_REQUESTS = 5000
CALL_SECONDS = 600
LONG_CLIENTS = 2
SETTLE_SECONDS = 4
ADDRESS = "models:/ganba-pad@production"


def rows(inputs: Inputs) -> Iterator[Row]:
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    files, system = find_audio([inputs.audio]), System(inputs.bundle, threads=1)
    clips = [file.read_bytes() for file in files[:: max(1, len(files) // CLIPS)]]
    clips = [clip for clip, got in zip(clips, system.score_each(clips), strict=True) if not isinstance(got, InputError)]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        bundles = [inputs.bundle, stricter(inputs.bundle, root / "stricter", clips)]
        for bundle in bundles:
            register(bundle, root)
        promote(connect(root), 1)
        good, bad = mixed_cases(bundles, clips, too_large=64_000_001)
        with ganba_serve(ADDRESS, root) as ours, serve(ADDRESS, root) as theirs:
            yield from _throughput(ours, theirs, system, clips)
            yield from _beside_long_calls(ours, system, clips, good)
            yield _full_batch(theirs, clips)
        with ganba_serve(ADDRESS, root) as ours:
            yield _soak(ours, root, good, bad)


def _latencies(server: Server, cases: Sequence[Case], clients: int, count: int = REQUESTS) -> list[float]:
    def send(number: int) -> float:
        case, started = cases[number % len(cases)], time.perf_counter()
        reply = server.send(case.message)
        taken = time.perf_counter() - started
        case.check(reply)
        return taken

    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(send, range(count)))


def _throughput(ours: Server, theirs: Server, system: System, clips: Sequence[bytes]) -> Iterator[Row]:
    *clips, best = sorted(clips, key=lambda clip: system.score(clip).score)
    voiceprint = system.enrol([best] * 2)
    judges: dict[str, tuple[Callable[[bytes], object], dict[str, str]]] = {
        "score": (system.score, {}),
        "verify": (partial(system.verify, voiceprint), {"voiceprint": voiceprint.to_json()}),
    }
    seconds = np.mean([len(decode(clip)) for clip in clips]) / SAMPLE_RATE
    for task, (judge, fields) in judges.items():
        answers, parts = (
            [judge(clip).to_fields() for clip in clips],
            [(key, text.encode()) for key, text in fields.items()],
        )
        cases = {"ours": [], "theirs": []}
        for clip, answer in zip(clips, answers, strict=True):
            cases["ours"].append(Case(form(task, ("audio", clip), *parts), {system.manifest.id: answer}))
            cases["theirs"].append(Case(invocation(request(clip, **fields)), {None: {"predictions": [answer]}}))
        servers = {"ours": ours, "theirs": theirs}
        best = best_seconds({side: partial(_latencies, servers[side], cases[side], 8) for side in servers}, ROUNDS)
        size = f"{REQUESTS} requests of {seconds:.1f} s, 8 at once"
        note = f"{REQUESTS / best['ours']:.0f} a second, against {REQUESTS / best['theirs']:.0f}"
        yield Row(f"`/{task}`", "HTTP", size, best["ours"], "`mlflow models serve`", best["theirs"], note)


def _joined(clips: Sequence[bytes], seconds: int) -> bytes:
    file = io.BytesIO()
    samples = np.resize(np.concatenate([decode(clip) for clip in clips]), seconds * SAMPLE_RATE)
    soundfile.write(file, samples, SAMPLE_RATE, format="FLAC")
    return file.getvalue()


def _beside_long_calls(server: Server, system: System, clips: Sequence[bytes], good: list[Case]) -> Iterator[Row]:
    call = _joined(clips, CALL_SECONDS)
    long = Case(form("score", ("audio", call)), {system.manifest.id: system.score(call).to_fields()})

    def keep_calling(stop: threading.Event) -> list[float]:
        taken = []
        while not stop.is_set():
            taken += _latencies(server, [long], 1, 1)
        return taken

    for clients in (1, 8):
        alone, beside, calls = [], [], []
        for _ in range(ROUNDS):
            alone += _latencies(server, good, clients)
            stop = threading.Event()
            with ThreadPoolExecutor(LONG_CLIENTS) as pool:
                callers = [pool.submit(keep_calling, stop) for _ in range(LONG_CLIENTS)]
                try:
                    beside += _latencies(server, good, clients)
                finally:
                    stop.set()
            calls += [taken for caller in callers for taken in caller.result()]
        before, now = (float(np.percentile(latencies, 99)) for latencies in (alone, beside))
        note = f"{now / before:.2f} times as long; {len(calls)} calls took {np.median(calls):.1f} s each"
        size = f"{len(beside):,} requests, {clients} at once"
        yield Row("99th percentile beside 10-minute calls", "HTTP", size, now, "alone", before, note)


def _full_batch(server: Server, clips: Sequence[bytes]) -> Row:
    message = invocation({"dataframe_records": request(_joined(clips, 120))["dataframe_records"] * 64})
    before, started = server.megabytes(), time.perf_counter()
    reply = server.send(message)
    taken = time.perf_counter() - started
    scored = sum(answer.get("score") is not None for answer in json.loads(reply.text)["predictions"])
    time.sleep(SETTLE_SECONDS)
    note = f"{scored} scored; {before} MB before and {server.megabytes()} after"
    return Row("`mlflow models serve`", "HTTP", "64 rows of 120 s", taken, note=note)


def _soak(server: Server, root: Path, good: list[Case], bad: list[Case]) -> Row:
    before, started = server.megabytes(), time.perf_counter()
    models = soak(server, connect(root), good, bad, SOAK_REQUESTS)
    taken = time.perf_counter() - started
    time.sleep(SETTLE_SECONDS)
    shares = " and ".join(f"{count:,}" for model, count in models.items() if model)
    note = f"The two models gave {shares} answers; {before} MB before and {server.megabytes()} after"
    return Row("A promotion under load", "HTTP", f"{SOAK_REQUESTS:,} requests, {CLIENTS} at once", taken, note=note)
