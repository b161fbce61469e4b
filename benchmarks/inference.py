"""A bundle on one thread, beside another countermeasure under the same runtime."""

import io
from collections.abc import Iterator

import numpy as np
import soundfile

from benchmarks.timing import Inputs, Row, Work, best_seconds
from ganba import SAMPLE_RATE, System, Voiceprint
from ganba.audio.decode import decode
from ganba.audio.files import find_audio
from ganba.runtime.sessions import open_session


def rows(inputs: Inputs) -> Iterator[Row]:
    speech = decode(find_audio([inputs.audio])[0])
    for duration, rounds in ((4, 20), (60, 2)):
        yield from _on(np.resize(speech, (1, duration * SAMPLE_RATE)), inputs, rounds)


def _on(waveform: np.ndarray, inputs: Inputs, rounds: int) -> Iterator[Row]:
    flac = io.BytesIO()
    soundfile.write(flac, waveform[0], SAMPLE_RATE, format="FLAC")
    pad, asv = (open_session((inputs.bundle / name).read_bytes(), threads=1) for name in ("pad.onnx", "asv.onnx"))
    system = System(inputs.bundle, "cpu", threads=1)
    voiceprint = Voiceprint(system.manifest.asv_id, 1, tuple(asv.run(None, {"waveform": waveform})[0][0].tolist()))
    jobs: dict[str, Work] = {
        "ONNX": lambda: pad.run(None, {"waveform": waveform}),
        "Python": lambda: system.verify(voiceprint, flac.getvalue()),
    }
    if inputs.peer:
        peer = open_session(inputs.peer.read_bytes(), threads=1)
        name, (_, samples) = peer.get_inputs()[0].name, peer.get_inputs()[0].shape
        # AASIST is published for 64,600 samples, and its graph may have that fixed. It then hears a piece at a time.
        width = samples if isinstance(samples, int) else waveform.size
        pieces = np.resize(waveform, (max(1, waveform.size // width), 1, width))
        jobs["peer"] = lambda: [peer.run(None, {name: piece}) for piece in pieces]
    taken, size = best_seconds(jobs, rounds), f"{waveform.size // SAMPLE_RATE} s"
    for work, interface in (("`pad.onnx`", "ONNX"), ("`verify`, from FLAC bytes", "Python")):
        yield Row(work, interface, size, taken[interface], inputs.peer.stem if inputs.peer else "", taken.get("peer"))
