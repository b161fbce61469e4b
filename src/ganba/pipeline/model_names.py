"""Telling the kinds of `--model` apart, without loading any."""

from pathlib import Path


def names_bundle(model: str | None) -> bool:
    """As opposed to an ONNX file or `module:function`."""
    if model is None or model.startswith("models:/") or Path(model).is_dir():
        return True
    return ":" not in model and not model.lower().endswith(".onnx")
