"""A GMM countermeasure as an ONNX graph, from features to score."""

import copy
from pathlib import Path

import torch

from ganba.classical.gmm import GmmClassifier
from ganba.export.graph import export_graph


def export_gmm(model: GmmClassifier, path: Path) -> None:
    """Write the graph from `features` `[batch, frames, coefficients]` to `score` `[batch]`."""
    example = {"features": torch.zeros(2, 50, model.coefficients)}
    export_graph(copy.deepcopy(model.ratio).cpu(), example, ["score"], {"features": {0: "batch", 1: "frames"}}, path)
