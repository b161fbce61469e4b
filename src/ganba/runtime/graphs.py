"""A bundle's ONNX graphs, checked when it is opened and started when first needed."""

import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, RunOptions

from ganba import SAMPLE_RATE
from ganba.runtime.manifest import ASV_GRAPH, GATE_GRAPH, PAD_GRAPH, TANDEM_GRAPH, VOICE_GRAPH, Manifest
from ganba.runtime.recording import Waveform
from ganba.runtime.sessions import CUDA, open_session

# After more audio than this, a graph gives its working memory back.
_LONG_SECONDS = 20


class Screening(NamedTuple):
    refusal: int
    is_telephone: bool
    speech_seconds: float


class Graphs:
    """Threads may share it. Together these give the decision of `tandem.onnx`, without a second copy of the PAD."""

    def __init__(self, folder: Path, manifest: Manifest, device: str, threads: int | None) -> None:
        files, self._size = manifest.read_files(folder), manifest.embedding_size
        self._waiting = {name: files[name] for name in (PAD_GRAPH, ASV_GRAPH)}
        self._waiting[VOICE_GRAPH] = files[VOICE_GRAPH if manifest.bands else TANDEM_GRAPH]
        self._threads, self._lock = threads, threading.Lock()
        self._sessions: dict[str, InferenceSession] = {GATE_GRAPH: open_session(files[GATE_GRAPH], device, threads)}
        self.device = "cuda" if CUDA in self._sessions[GATE_GRAPH].get_providers() else "cpu"

    def screen(self, waveforms: Waveform) -> list[Screening]:
        refusals, *others = self._run(GATE_GRAPH, waveform=waveforms)
        # Format 1 serves the wide band alone, and judges all of a clip.
        others = others or [np.full(len(refusals), value) for value in (False, waveforms.shape[1] / SAMPLE_RATE)]
        return list(map(Screening, refusals.tolist(), *(column.tolist() for column in others)))

    def pad_scores(self, waveforms: Waveform) -> list[float]:
        return self._run(PAD_GRAPH, waveform=waveforms)[0].tolist()

    def embedding(self, waveform: Waveform) -> NDArray[np.float32]:
        return self._run(ASV_GRAPH, waveform=waveform[None])[0][0]

    def asv_score(self, waveform: Waveform, voiceprint: Any) -> float:
        return self._run(VOICE_GRAPH, waveform=waveform[None], voiceprint=np.array([voiceprint], np.float32))[-1].item()

    def release_memory(self) -> None:
        """Open every graph, and have each give back the working memory that earlier clips made it take."""
        second = np.zeros((1, SAMPLE_RATE), np.float32)
        for graph in (GATE_GRAPH, PAD_GRAPH, ASV_GRAPH):
            self._run(graph, shrink=True, waveform=second)
        self._run(VOICE_GRAPH, shrink=True, waveform=second, voiceprint=np.ones((1, self._size), np.float32))

    def _run(self, graph: str, *, shrink: bool = False, **inputs: Any) -> list[NDArray[Any]]:
        with self._lock:
            if graph not in self._sessions:
                self._sessions[graph] = open_session(self._waiting[graph], self.device, self._threads)
                del self._waiting[graph]
        options = RunOptions()
        if self.device == "cpu" and (shrink or inputs["waveform"].size > _LONG_SECONDS * SAMPLE_RATE):
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        return self._sessions[graph].run(None, inputs, options)
