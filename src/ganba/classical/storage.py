"""Classifiers on disk: named arrays in a safetensors file that says what it holds."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ganba.errors import InputError

FORMAT_VERSION = 1


def _format(kind: str) -> str:
    return f"ganba-{kind}/{FORMAT_VERSION}"


def save_arrays(path: Path, kind: str, arrays: Mapping[str, np.ndarray]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    # One metadata key: safetensors writes several in random order, which would change the file's hash.
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, partial, {"format": _format(kind)})
    partial.replace(path)


def load_arrays(path: Path, kind: str, names: Iterable[str]) -> dict[str, np.ndarray]:
    try:
        with safe_open(path, framework="numpy") as file:
            found = (file.metadata() or {}).get("format")
            if found != _format(kind):
                raise InputError(f"{path} has format {found!r}, not {_format(kind)!r}. Train the classifier again.")
            return {name: file.get_tensor(name) for name in names}
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read the classifier {path}: {error}. Train it again.") from error
