"""Tensors on disk: safetensors with a format version and a description, written atomically."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ganba.atomic import replacing
from ganba.errors import InputError

FORMAT_VERSION = 1


def save_tensors(path: Path, tensors: Mapping[str, Tensor], description: Mapping[str, Any]) -> None:
    # One metadata key, because safetensors writes several in a random order and DVC hashes the bytes.
    metadata = {"ganba": json.dumps({"format": FORMAT_VERSION, "description": description}, sort_keys=True)}
    content = save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, metadata)
    with replacing(path) as partial:
        partial.write_bytes(content)


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["ganba"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Run `dvc repro` or `dvc pull`.") from error
    if header["format"] > FORMAT_VERSION:
        raise InputError(f"{path} has format {header['format']}, newer than this ganba reads. Upgrade ganba.")
    return tensors, header["description"]
