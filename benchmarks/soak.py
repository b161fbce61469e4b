"""Mixed traffic on `ganba serve` with a promotion in the middle. Every answer is checked against the library's."""

import json
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from mlflow import MlflowClient

from benchmarks.servers import Message, Reply, Server, form
from ganba import System
from ganba.runtime.manifest import MANIFEST, Manifest
from ganba.tracking.production import move_production, read_production

CLIENTS = 16
FOLLOW_SECONDS = 60


@dataclass(frozen=True)
class Case:
    """`answers` has the right one for each model. A bad request has a status, and words that its error must hold."""

    message: Message
    answers: dict[str, Any] | None = None
    status: int = 200
    words: str = ""

    def check(self, reply: Reply) -> None:
        answer = json.loads(reply.text)
        right = answer == self.answers.get(reply.model) if self.answers else self.words in answer.get("error", "")
        if reply.status != self.status or not right:
            raise RuntimeError(f"Expected {self.status} {self.answers or self.words}, but got {reply}")


def stricter(bundle: Path, folder: Path, clips: Sequence[bytes]) -> Path:
    """A copy that decides otherwise on some clips, so that an answer shows which model gave it."""
    shutil.copytree(bundle, folder, ignore=shutil.ignore_patterns(MANIFEST), copy_function=shutil.copyfile).chmod(0o755)
    scores = [result.score for result in System(bundle, threads=1).score_each(clips)]
    replace(Manifest.load(bundle), pad_threshold=float(np.quantile(scores, 0.75))).save(folder)
    return folder


def mixed_cases(bundles: Sequence[Path], clips: Sequence[bytes], too_large: int) -> tuple[list[Case], list[Case]]:
    systems = [System(bundle, threads=1) for bundle in bundles]
    genuine = max(clips, key=lambda clip: systems[0].score(clip).score)
    voiceprint = systems[0].enrol([genuine] * 2)
    text, audio = voiceprint.to_json().encode(), ("audio", genuine)
    good = [Case(form("enrol", audio, audio), {system.manifest.id: json.loads(text) for system in systems})]
    for clip in clips:
        scored = {system.manifest.id: system.score(clip).to_fields() for system in systems}
        good.append(Case(form("score", ("audio", clip)), scored))
        if clip != genuine:
            verified = {system.manifest.id: system.verify(voiceprint, clip).to_fields() for system in systems}
            good.append(Case(form("verify", ("audio", clip), ("voiceprint", text)), verified))
    foreign = replace(voiceprint, asv_id="other").to_json().encode()
    bad = [
        Case(form("score", ("audio", b"This is text, and no audio.")), None, 422, "not audio"),
        Case(form("score", ("audio", genuine[: len(genuine) // 2])), None, 422, "truncated"),
        Case(form("score", audio, ("voicePrint", text)), None, 422, "'voicePrint' is unknown"),
        Case(form("verify", audio, ("voiceprint", text)), None, 422, "is a replay"),
        Case(form("verify", audio, ("voiceprint", b"{}")), None, 422, "not a voiceprint"),
        Case(form("verify", audio, ("voiceprint", foreign)), None, 422, "another ASV model"),
        Case(form("score", ("audio", bytes(too_large))), None, 413, "larger than the limit"),
    ]
    return good, bad


def promote(client: MlflowClient, version: int) -> None:
    start = read_production(client)
    move_production(client, start, [*start.history, version], "A benchmark")


def soak(server: Server, client: MlflowClient, good: list[Case], bad: list[Case], count: int) -> Counter[str | None]:
    """A tenth are bad, and version 2 is promoted half-way. Returns how many answers each model gave."""

    def send(number: int) -> str | None:
        if number == count // 2:
            promote(client, 2)
        if number == count * 3 // 4:
            wait_for_version(server, 2)
        case = bad[number // 10 % len(bad)] if number % 10 == 9 else good[(number - number // 10) % len(good)]
        case.check(reply := server.send(case.message))
        return reply.model

    with ThreadPoolExecutor(CLIENTS) as pool:
        return Counter(pool.map(send, range(count)))


def wait_for_version(server: Server, version: int) -> None:
    deadline = time.monotonic() + FOLLOW_SECONDS
    while json.loads(server.get("/health").text)["version"] != version:
        if time.monotonic() > deadline:
            raise RuntimeError(f"The server did not follow the alias to version {version}.")
        time.sleep(0.05)
