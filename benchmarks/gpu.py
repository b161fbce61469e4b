"""The GPU tests, then the networks' benchmarks: `PYTHONPATH=src python -m benchmarks.gpu`."""

import subprocess
import sys
from pathlib import Path

import torch

from benchmarks.timing import HEADER, Inputs, hardware, run_suite


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} finds no GPU that it can use.")
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "tests/gpu/test_on_a_card.py"], check=False
    )
    print(f"{hardware()}\n\n{HEADER}", flush=True)
    run_suite("networks", Inputs(Path(), Path(), None))
    sys.exit(tests.returncode)


if __name__ == "__main__":
    main()
