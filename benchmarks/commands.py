"""Commands from start to exit."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import BIN, Inputs, Row, best_seconds, command, seconds
from ganba.audio.files import find_audio

MANY_FILES = 200
LIBROSA_SCRIPT = """
import sys, pathlib, librosa, numpy as np
for path in map(pathlib.Path, sys.argv[2:]):
    mfcc = librosa.feature.mfcc(y=librosa.load(path, sr=16000)[0], sr=16000, n_mfcc=24, n_mels=30, n_fft=512,
                                win_length=400, hop_length=160)
    np.save(f"{sys.argv[1]}/{path.stem}.npy", mfcc.T)
"""


def rows(inputs: Inputs) -> Iterator[Row]:
    ganba, files = BIN / "ganba", find_audio([inputs.audio])[:MANY_FILES]
    yield Row("`ganba --help`", "command", "", seconds(command(ganba, "--help")))
    yield Row("`dvc status`", "command", "", seconds(command(BIN / "dvc", "status", cwd=inputs.workspace), 2))
    with tempfile.TemporaryDirectory() as scratch:
        yield Row("`ganba init`", "command", "", seconds(command(ganba, "init", Path(scratch) / "new"), 1))
        for chosen in (files[:1], files):
            size = f"{len(chosen)} file{'s' * (len(chosen) > 1)}"
            score = command(ganba, "score", *chosen, "--model", inputs.bundle)
            yield Row("`ganba score`", "command", size, seconds(score))
            jobs = {
                "ganba": command(ganba, "features", "asv-mfcc", *chosen, "--out", scratch, "--overwrite"),
                "librosa": command(sys.executable, "-c", LIBROSA_SCRIPT, scratch, *chosen),
            }
            taken = best_seconds(jobs, 2)
            yield Row("`ganba features`", "command", size, taken["ganba"], "a librosa script", taken["librosa"])
