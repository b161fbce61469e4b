"""Other people's networks as ONNX, set into the places that the bundle's graph keeps for them."""

import copy
import io
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout

import numpy as np
import onnx
import onnx.compose
import onnx.inliner
import onnx.version_converter
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from ganba.errors import InputError
from ganba.export.graph import OPSET, trace_graph
from ganba.models.foreign import EXPORT_DOMAIN, LEAST_SAMPLES, Foreign, ForeignGraph, ForeignModule
from ganba.runtime.sessions import open_session

TRACED_SAMPLES = 2 * LEAST_SAMPLES + 123
CHECKED_SAMPLES = (LEAST_SAMPLES, 5 * LEAST_SAMPLES + 77)


def foreign_graph(foreign: Foreign) -> onnx.ModelProto:
    """A graph for one clip at a time."""
    if isinstance(foreign, ForeignGraph):
        return onnx.load_from_string(foreign.graph.cpu().numpy().tobytes())
    assert isinstance(foreign, ForeignModule)
    foreign, failures = copy.deepcopy(foreign).cpu().eval(), []
    # Each exporter fails on networks that the other takes, and either may build the example's length in.
    exporters: Sequence[Callable[[ForeignModule, Tensor], onnx.ModelProto]] = (_by_dynamo, _by_torchscript)
    for export in exporters:
        try:
            with redirect_stdout(io.StringIO()), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return _checked(export(foreign, _noise(foreign.window or TRACED_SAMPLES)), foreign)
        except Exception as error:
            failures.append(f"{type(error).__name__}: {str(error)[:400]}")
    raise InputError(
        f"{foreign.name} cannot be exported to ONNX, so it could not be shipped. If it takes only one length, state "
        "that in its attribute window_samples. torch's two exporters say:\n  " + "\n  ".join(failures)
    )


def _noise(samples: int) -> Tensor:
    return torch.randn(1, samples, generator=torch.Generator().manual_seed(samples)) / 20


def _by_dynamo(foreign: ForeignModule, example: Tensor) -> onnx.ModelProto:
    from torch.export import _patches

    axes = {} if foreign.window else {1: "samples"}
    # The exporter applies these to its first pass only, and its second then unrolls a recurrent layer to one length.
    with _patches.register_lstm_while_loop_decomposition(), _patches.register_gru_while_loop_decomposition():
        return trace_graph(foreign.network, {"clip": example}, ["output"], {"clip": axes})


def _by_torchscript(foreign: ForeignModule, example: Tensor) -> onnx.ModelProto:
    file, axes = io.BytesIO(), {} if foreign.window else {"clip": {1: "samples"}}
    names = {"input_names": ["clip"], "output_names": ["output"], "dynamic_axes": axes}
    torch.onnx.export(foreign.network, (example,), file, dynamo=False, opset_version=OPSET, **names)  # type: ignore[arg-type]
    return onnx.load_from_string(file.getvalue())


def _checked(model: onnx.ModelProto, foreign: ForeignModule) -> onnx.ModelProto:
    session = open_session(model.SerializeToString(), threads=torch.get_num_threads())
    for samples in [foreign.window] if foreign.window else CHECKED_SAMPLES:
        clip = _noise(samples).flip(1)
        with torch.no_grad():
            expected = foreign(clip).numpy()
        found = session.run(None, {"clip": clip.numpy()})[0].reshape(1, -1)
        if not np.allclose(found, expected, atol=0.01 * np.abs(expected).max() + 1e-4):
            raise ValueError(f"on {samples} samples, the graph does not give what the module gives")
    return model


def fill_slots(model: onnx.ModelProto, networks: Sequence[Foreign]) -> onnx.ModelProto:
    """Each placeholder becomes a loop over the batch, so that no graph has to take a batch of any size."""
    inner = [onnx.inliner.inline_local_functions(foreign_graph(network)) for network in networks]
    opset = max(map(_opset, [model, *inner]))
    model, *inner = (
        m if _opset(m) == opset else onnx.version_converter.convert_version(m, opset) for m in [model, *inner]
    )
    for node in model.graph.node:
        if node.domain == EXPORT_DOMAIN:
            slot = helper.get_node_attr_value(node, "slot")
            body = _loop_body(inner[slot], f"foreign{slot}/")
            node.CopyFrom(helper.make_node("Scan", node.input, node.output, body=body, num_scan_inputs=1))
    domains = {entry.domain: entry.version for each in [*inner, model] for entry in each.opset_import}
    del model.opset_import[:], domains[EXPORT_DOMAIN]
    model.opset_import.extend(helper.make_opsetid(*entry) for entry in domains.items())
    return model


def _opset(model: onnx.ModelProto) -> int:
    return next(entry.version for entry in model.opset_import if not entry.domain)


def _loop_body(model: onnx.ModelProto, prefix: str) -> onnx.GraphProto:
    """From one clip without its batch axis to a flat float32 output."""
    graph = onnx.compose.add_prefix_graph(model.graph, prefix)
    weights = {tensor.name for tensor in graph.initializer}
    source, result = next(port.name for port in graph.input if port.name not in weights), graph.output[0].name
    clip, axis, any_length, flat, output = (f"{prefix}loop/{part}" for part in ("in", "axis", "any", "flat", "out"))
    nodes = [
        helper.make_node("Unsqueeze", [clip, axis], [source]),
        *graph.node,
        helper.make_node("Reshape", [result, any_length], [flat]),
        helper.make_node("Cast", [flat], [output], to=TensorProto.FLOAT),
    ]
    for node in nodes:
        # These can hold the paths of their author's source.
        node.ClearField("doc_string")
        node.ClearField("metadata_props")
    constants = [numpy_helper.from_array(np.array([value]), name) for name, value in ((axis, 0), (any_length, -1))]
    inputs, outputs = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in (clip, output))
    return helper.make_graph(nodes, prefix, inputs, outputs, [*graph.initializer, *constants])
