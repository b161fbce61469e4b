"""What every suite of `make bench` is given, and what it gives back."""

import platform
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from joblib import cpu_count

BIN = Path(sys.executable).parent
HEADER = (
    "| Work | Interface | Input | Baseline | Its time | ganba | Ratio | Note |\n|---|---|---|---|---:|---:|---:|---|"
)
Work = Callable[[], object]


@dataclass(frozen=True)
class Inputs:
    """A finished workspace, a folder of recordings, and another countermeasure's ONNX file."""

    workspace: Path
    audio: Path
    peer: Path | None

    @property
    def bundle(self) -> Path:
        return self.workspace / "export"


@dataclass(frozen=True)
class Row:
    work: str
    interface: str
    size: str
    seconds: float
    baseline: str = ""
    baseline_seconds: float | None = None
    note: str = ""

    def __str__(self) -> str:
        theirs = self.baseline_seconds
        times = [_duration(theirs), _duration(self.seconds), f"{theirs / self.seconds:.2f}×" if theirs else ""]
        return f"| {' | '.join([self.work, self.interface, self.size, self.baseline, *times, self.note])} |"


def run_suite(name: str, inputs: Inputs) -> None:
    for row in import_module(f"benchmarks.{name}").rows(inputs):
        print(row, flush=True)


def best_seconds(jobs: Mapping[str, Work], rounds: int = 3) -> dict[str, float]:
    """The jobs take turns, so that a busy spell of the machine hits them alike. The first round also warms up."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - started)
    return best


def seconds(work: Work, rounds: int = 3) -> float:
    return best_seconds({"": work}, rounds)[""]


def command(*words: str | Path, cwd: Path | None = None) -> Work:
    return lambda: subprocess.run(words, cwd=cwd, check=True, capture_output=True)


def hardware() -> str:
    import torch

    from ganba.device import has_bfloat16, pick_device

    device, details = pick_device(), Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    processor = next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())
    gpu = torch.cuda.get_device_name() if device.type == "cuda" else "no GPU"
    precision = "with" if has_bfloat16(device) else "without"
    return f"{cpu_count()} cores of {processor}, {gpu}, {precision} bfloat16, torch {torch.__version__}"


def _duration(taken: float | None) -> str:
    return "" if taken is None else f"{taken:.3g} s" if taken >= 1 else f"{1000 * taken:.3g} ms"
