"""A GMM countermeasure as an ONNX graph, from features to score."""

import copy
from pathlib import Path

import onnx
import torch

from ganba.classical.gmm import GmmClassifier
from ganba.export.graph import trace_graph


def export_gmm(model: GmmClassifier, path: Path) -> None:
    """Write the graph from `features` `[batch, frames, coefficients]` to `score` `[batch]`."""
    example = {"features": torch.zeros(2, 50, model.coefficients)}
    axes = {"features": {0: "batch", 1: "frames"}}
    onnx.save(trace_graph(copy.deepcopy(model.ratio).cpu(), example, ["score"], axes), path)
