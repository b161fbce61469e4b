"""The pipeline at the size of ASVspoof 2019 LA without its audio: a few files are linked under every official name.

    python benchmarks/rehearsal.py OFFICIAL_LA_FOLDER AUDIO_FOLDER SCRATCH [--share 0.1]

The first folder needs only the protocols. The networks are small and train for a few steps: this measures how memory,
disk and time grow with the corpus. Nothing in the pipeline looks for repeated files.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
import zlib
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil

STAGES = ("ingest", "evaluate")
CHANGES = (
    "profile=speech corpus.source=asvspoof2019 pads=[lcnn] classical.features=[] adaptive_defences=[] "
    "gather.background_speakers=0 asv.steps=50 asv.bvector_steps=50 pad.steps=50 pad.lcnn_widths=[4,4,8,8,8] "
    "asv.width=32 defence.steps=5 search.steps=4 search.ganba_trials=1 search.epsilon_trials=1"
)


def link_corpus(official: Path, audio: Path, corpus: Path, share: float) -> int:
    """Keep a share of the utterances, and all enrolment audio. Return the number of files."""
    sources, count = cycle(sorted(path.resolve() for path in audio.glob("*.flac"))), 0
    for protocol in sorted(official.glob("*_protocols/*.txt")):
        is_enrolment = ".asv." in protocol.name and protocol.name.endswith(".trn.txt")
        lines = protocol.read_text(encoding="utf-8").splitlines()
        lines = [line for line in lines if is_enrolment or zlib.crc32(line.split()[1].encode()) < share * 2**32]
        (corpus / protocol.parent.name).mkdir(parents=True, exist_ok=True)
        (corpus / protocol.parent.name / protocol.name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        if is_enrolment or ".cm." in protocol.name:
            folder = corpus / f"ASVspoof2019_LA_{protocol.name.split('.')[3]}" / "flac"
            folder.mkdir(parents=True, exist_ok=True)
            for name in (name for line in lines for name in line.split()[1].split(",")):
                (folder / f"{name}.flac").symlink_to(next(sources))
                count += 1
    for scores in official.glob("*_asv_scores"):
        shutil.copytree(scores, corpus / scores.name)
    return count


def watch(command: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and the peak of private memory in GB, summed over the command's processes."""
    started, before, peak = time.monotonic(), os.times(), 0
    process = psutil.Popen(command, cwd=folder, stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            members = [member.memory_info() for member in (process, *process.children(recursive=True))]
            peak = max(peak, sum(memory.rss - memory.shared for memory in members))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    after = os.times()
    busy = after.children_user + after.children_system - before.children_user - before.children_system
    return time.monotonic() - started, busy, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("official", "audio", "scratch"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--share", type=float, default=1.0)
    arguments = parser.parse_args()
    corpus, workspace = arguments.scratch.resolve() / "LA", arguments.scratch / "workspace"
    files = link_corpus(arguments.official, arguments.audio, corpus, arguments.share)
    changes = [part for change in (*CHANGES.split(), f"corpus.path={corpus}") for part in ("--set", change)]
    subprocess.run(["ganba", "init", str(workspace), *changes], check=True, stdout=sys.stderr)

    print(f"{files:,} files\n\n| Up to stage | Seconds | CPU seconds | Private memory, GB |\n|---|---|---|---|")
    for stage in STAGES:
        seconds, busy, memory = watch(["dvc", "repro", stage], workspace)
        print(f"| {stage} | {seconds:.0f} | {busy:.0f} | {memory:.2f} |", flush=True)
    # By inode, because outputs are hard links into the cache.
    sizes = {status.st_ino: status.st_size for status in map(Path.lstat, workspace.rglob("*"))}
    trials = (workspace / "results/seed-0/unattacked/lcnn_plda.asv.txt").read_bytes().count(b"\n")
    print(
        f"\n{trials:,} eval trials scored. The workspace, with DVC's cache, takes {sum(sizes.values()) / 1e9:.1f} GB."
    )


if __name__ == "__main__":
    main()
