"""`dvc repro` in a new demo workspace, stage by stage."""

import os
import re
import subprocess
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

from benchmarks.timing import BIN, Row, command

STAGE = re.compile(r"Running stage '(\w+)")


def run_demo(workspace: Path) -> list[Row]:
    command(BIN / "ganba", "init", workspace)()
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "PYTHONUNBUFFERED": "1"}
    started = time.perf_counter()
    with subprocess.Popen(["dvc", "repro"], cwd=workspace, env=environment, stdout=subprocess.PIPE, text=True) as dvc:
        starts = [(found[1], time.perf_counter()) for line in dvc.stdout or [] if (found := STAGE.match(line))]
    if dvc.returncode:
        raise RuntimeError("The demo failed.")
    ended, stages = time.perf_counter(), Counter[str]()
    for (stage, start), (_, stop) in pairwise([*starts, ("", ended)]):
        stages[stage] += stop - start
    rows = [Row(f"`{stage}`", "stage", "demo", taken) for stage, taken in stages.most_common()]
    return [Row("`dvc repro`", "command", "demo", ended - started), *rows]
