"""Classifiers on disk, marked with their kind so that one is never loaded as another."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from ganba.errors import InputError
from ganba.storage import load_tensors, save_tensors


def save_classifier(path: Path, kind: str, tensors: Mapping[str, Tensor]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    save_tensors(path, tensors, {"classifier": kind})


def load_classifier(path: Path, kind: str) -> dict[str, Tensor]:
    tensors, description = load_tensors(path)
    if description.get("classifier") != kind:
        raise InputError(f"{path} holds {description}, not a {kind} classifier. Load it with the class that saved it.")
    return tensors
