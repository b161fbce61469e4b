"""The decision log: a line of JSON for each decision. It never holds audio, a voiceprint or any text of a client's."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ganba.errors import GanbaError, InputError
from ganba.runtime.reference import MEASURES

FORMAT_VERSION = 1

Decision = Mapping[str, Any]


class LogError(GanbaError):
    """A decision that cannot be recorded is not given."""

    exit_status = 2


class DecisionLog:
    """Threads and processes may share the file. It is opened for each line, so it can be rotated at any time."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._append("")

    def write(self, fields: Mapping[str, object]) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._append(json.dumps({"format_version": FORMAT_VERSION, "time": now, **fields}) + "\n")

    def _append(self, line: str) -> None:
        try:
            with open(self.path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(line.encode())
        except OSError as error:
            raise LogError(f"The decision log {self.path.name} cannot be written: {error.strerror}.") from error


class LogReader:
    """The scored decisions of one model. Once read, `skipped` counts the other lines by their kind."""

    def __init__(self, path: Path, model: str, fewest: int) -> None:
        self.path, self._model, self._fewest = path, model, fewest
        self.skipped: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Decision]:
        count = 0
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            for line in filter(str.strip, file):
                if decision := self._parse(line):
                    count += 1
                    yield decision
        if count < self._fewest:
            raise InputError(
                f"{self.path} has {count} scores of the model {self._model}, and {self._fewest} are needed. "
                f"{self.describe_skipped()}Give the log of `ganba serve`, and the model that it served as --model."
            )

    def describe_skipped(self) -> str:
        counts = ", ".join(f"{count} {kind}" for kind, count in self.skipped.most_common(5))
        return counts and f"Lines left out: {counts}. "

    def _parse(self, line: str) -> Decision | None:
        # A full disk or a power cut can leave half a line, which must not make the rest of a log useless.
        try:
            fields = json.loads(line)
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(f"{self.path} has format {fields['format_version']!r}. Upgrade ganba.")
            if fields["model"] != self._model:
                version = f" (version {int(fields['version'])})" if fields.get("version") else ""
                self.skipped[f"of the model {fields['model'][:16]!r}{version}"] += 1
                return None
            if fields["task"] == "enrol":
                return None
            measures = {name: fields[name] for name in MEASURES if name in fields}
            if "pad_score" in measures and all(map(math.isfinite, measures.values())):
                return {
                    "time": datetime.fromisoformat(fields["time"]).astimezone(UTC).isoformat(timespec="seconds"),
                    **measures,
                }
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            pass
        self.skipped["damaged"] += 1
        return None
