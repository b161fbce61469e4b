"""Tensors on disk: safetensors with a format version and a description, written atomically."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ganba.atomic import replacing
from ganba.errors import InputError

# Format 2 added the user's own models, and gave the ASV's embedder a name of its own.
FORMAT_VERSION = 2


def plain_copies(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """safetensors refuses tied weights and those of a recurrent layer, which share their memory."""
    return {name: t.detach().to("cpu", memory_format=torch.contiguous_format, copy=True) for name, t in tensors.items()}


def weights_digest(module: nn.Module) -> str:
    """The same on any device, and after saving and loading."""
    return hashlib.sha256(save(plain_copies(module.state_dict()))).hexdigest()[:16]


def save_tensors(path: Path, tensors: Mapping[str, Tensor], description: Mapping[str, Any]) -> None:
    # One metadata key, because safetensors writes several in a random order and DVC hashes the bytes.
    metadata = {"ganba": json.dumps({"format": FORMAT_VERSION, "description": description}, sort_keys=True)}
    content = save(plain_copies(tensors), metadata)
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


def restore[Module: nn.Module](module: Module, weights: Mapping[str, Tensor], path: Path) -> Module:
    """The module with the weights that `path` held, in eval mode."""
    try:
        module.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"{path} does not fit the network that its code now builds. {error}") from error
    return module.eval()
