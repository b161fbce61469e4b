"""A bundle's speed on one thread, beside AASIST-L under the same runtime, and the start-up time of `ganba score`.

    python benchmarks/inference.py BUNDLE AUDIO_FILE [--peer aasist-l.onnx]

The peer's graph takes one float32 input, [1, samples]. Times are CPU times, except the command's wall-clock time.
"""

import argparse
import io
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from ganba import SAMPLE_RATE, System, Voiceprint
from ganba.audio.decode import decode
from ganba.runtime.sessions import open_session

SECONDS = 4
ROUNDS = 30
COMMAND_RUNS = 9


def median_milliseconds(jobs: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The jobs take turns, so that a change in the machine's load falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            times[name].append(1000 * (time.process_time() - start))
    return {name: statistics.median(values) for name, values in times.items()}


def time_command(bundle: Path, audio: Path) -> tuple[float, float]:
    """The median wall-clock and the mean CPU seconds of `ganba score`, from start to exit."""
    command = [Path(sys.executable).with_name("ganba"), "score", audio, "--model", bundle]
    walls = []
    for _ in range(COMMAND_RUNS):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        walls.append(time.perf_counter() - start)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return statistics.median(walls), (usage.ru_utime + usage.ru_stime) / COMMAND_RUNS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()
    waveform = np.resize(decode(options.audio), (1, SECONDS * SAMPLE_RATE))
    flac = io.BytesIO()
    soundfile.write(flac, waveform[0], SAMPLE_RATE, format="FLAC")
    pad, asv = (open_session((options.bundle / name).read_bytes(), threads=1) for name in ("pad.onnx", "asv.onnx"))
    system = System(options.bundle, "cpu", threads=1)
    voiceprint = Voiceprint(system.manifest.asv_id, 1, tuple(asv.run(None, {"waveform": waveform})[0][0].tolist()))
    jobs: dict[str, Callable[[], object]] = {
        "pad.onnx": lambda: pad.run(None, {"waveform": waveform}),
        "verify, from FLAC bytes": lambda: system.verify(voiceprint, flac.getvalue()),
    }
    if options.peer:
        peer = open_session(options.peer.read_bytes(), threads=1)
        name, (_, samples) = peer.get_inputs()[0].name, peer.get_inputs()[0].shape
        # AASIST is published for 64,600 samples, and its graph may have that fixed.
        fitted = np.resize(waveform, (1, samples)) if isinstance(samples, int) else waveform
        jobs["peer"] = lambda: peer.run(None, {name: fitted})
    times = median_milliseconds(jobs)
    for job, milliseconds in times.items():
        speed = f"{times['peer'] / milliseconds:5.1f} times the peer's speed" if options.peer else ""
        print(f"{job:<25}{milliseconds:7.1f} ms  {speed}")
    print("ganba score, start to exit: {:.2f} s ({:.2f} s of CPU)".format(*time_command(options.bundle, options.audio)))


if __name__ == "__main__":
    main()
