"""Trained networks to a self-contained bundle."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.utils
import torch

from ganba import SAMPLE_RATE
from ganba.errors import GanbaError
from ganba.export.foreign import fill_slots
from ganba.export.graph import trace_graph
from ganba.export.parity import measure_parity
from ganba.export.tandem import OUTPUTS, Tandem
from ganba.models.foreign import Foreign
from ganba.runtime import manifest as names
from ganba.runtime.manifest import Manifest, checksum

# Rounding stays far below this. Beyond it the graph computes something else.
GROSS_DIFFERENCE = 0.1


def write_bundle(folder: Path, tandem: Tandem, about: Mapping[str, Any], check_clips: Sequence[np.ndarray]) -> float:
    """Fill the empty `folder`, and return the largest difference between its graphs and the networks."""
    tandem.pad.save(folder / names.PAD_WEIGHTS)
    tandem.verifier.save(folder / names.ASV_WEIGHTS)
    tandem = copy.deepcopy(tandem).cpu().eval().requires_grad_(False)
    _write_graphs(folder, tandem)
    parity = measure_parity(folder, tandem, check_clips)
    if not parity < GROSS_DIFFERENCE:
        raise GanbaError(f"The ONNX graphs differ from the networks by {parity:.3g}, so the bundle was not finished.")
    Manifest(
        pad=tandem.pad.spec.architecture,
        back_end=tandem.back_end,
        pad_threshold=tandem.pad_threshold,
        asv_threshold=tandem.asv_threshold,
        calibration={name: float(value) for name, value in asdict(tandem.calibration).items()},
        asv_id=tandem.verifier.identity(),
        embedding_size=tandem.verifier.size,
        parity=parity,
        about=dict(about),
        checksums={name: checksum((folder / name).read_bytes()) for name in names.FILES},
        bands={band: asdict(point) for band, point in tandem.points.items()},
    ).save(folder)
    return parity


def _write_graphs(folder: Path, tandem: Tandem) -> None:
    """Tracing is the slow part, so the whole system is traced once and each graph is cut from it."""
    path = folder / names.TANDEM_GRAPH
    example = {"waveform": torch.zeros(2, 15 * SAMPLE_RATE), "voiceprint": torch.ones(2, tandem.verifier.size)}
    foreign = [part for part in tandem.modules() if isinstance(part, Foreign)]
    for slot, network in enumerate(foreign):
        network.slot = slot
    whole = trace_graph(tandem, example, OUTPUTS, {"waveform": {0: "batch", 1: "samples"}, "voiceprint": {0: "batch"}})
    if foreign:
        whole = fill_slots(whole, foreign)
    # The exporter may read the batch size from the voiceprint, which the smaller graphs do not take.
    for node in whole.graph.node:
        if node.op_type == "Shape" and list(node.input) == ["voiceprint"]:
            node.input[0] = "waveform"
    extractor = onnx.utils.Extractor(whole)
    onnx.save(extractor.extract_model(list(example), ["score", "pad_score", "asv_score"]), path)
    onnx.save(extractor.extract_model(["waveform"], ["embedding"]), folder / names.ASV_GRAPH)
    onnx.save(extractor.extract_model(["waveform"], list(OUTPUTS[-3:])), folder / names.GATE_GRAPH)
    onnx.save(extractor.extract_model(list(example), ["asv_score"]), folder / names.VOICE_GRAPH)
    detector = extractor.extract_model(["waveform"], ["pad_score"])
    detector.graph.node.append(onnx.helper.make_node("Identity", ["pad_score"], ["score"]))
    detector.graph.output[0].name = "score"
    onnx.save(detector, folder / names.PAD_GRAPH)
