"""A torch module to one self-contained ONNX model."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

OPSET = 20


def trace_graph(
    module: nn.Module,
    example_inputs: dict[str, Tensor],
    output_names: Sequence[str],
    dynamic_axes: Mapping[str, Mapping[int, str]],
) -> onnx.ModelProto:
    """Inputs go in the order of `forward`. A dynamic axis needs an example longer than one."""
    # The exporter reports on its own internals and on torchvision's absence.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module.eval(),
            tuple(example_inputs.values()),
            input_names=list(example_inputs),
            output_names=list(output_names),
            dynamic_shapes=tuple(dict(dynamic_axes.get(name, {})) for name in example_inputs),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    # Node metadata holds absolute source paths.
    ClearMetadataAndDocStringPass()(program.model)
    return program.model_proto
