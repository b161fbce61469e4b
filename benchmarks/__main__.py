"""Time everything that users wait for, each beside its baseline. This is `make bench`. It prints Markdown."""

import argparse
import multiprocessing
import sys
import tempfile
from pathlib import Path

from benchmarks.pipeline import run_demo
from benchmarks.timing import HEADER, Inputs, hardware, run_suite

SUITES = ("networks", "attacks", "audit", "encoder", "data", "classical", "metrics", "commands", "inference", "serving")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--workspace", type=Path, help="a finished one; by default a new demo is run, and timed")
    parser.add_argument("--audio", type=Path, help="a folder of FLAC recordings; by default the workspace's")
    parser.add_argument("--peer", type=Path, help="a countermeasure from [1, samples], such as AASIST-L, as ONNX")
    options = parser.parse_args()
    print(f"{hardware()}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = (options.workspace or Path(scratch) / "demo").resolve()
        if not options.workspace:
            print(*run_demo(workspace), sep="\n", flush=True)
        inputs = Inputs(workspace, (options.audio or workspace / "data" / "simulated").resolve(), options.peer)
        for name in options.only:
            # A process each, because suites set threads and the allocator for good.
            process = multiprocessing.get_context("spawn").Process(target=run_suite, args=(name, inputs))
            process.start()
            process.join()
            if process.exitcode:
                sys.exit(f"The suite {name} failed.")


if __name__ == "__main__":
    main()
