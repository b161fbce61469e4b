"""Importing the user's own code, on their word alone."""

import sys
from collections.abc import Collection, Mapping
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import torch
from torch import nn

from ganba.errors import InputError


@dataclass(frozen=True)
class OwnCode:
    """Each `module:function` that the user has given, with the folder that it is imported and called in.

    Saved weights name the code that builds them. That name is only ever looked up here.
    """

    folders: Mapping[str, Path] = field(default_factory=dict)

    @classmethod
    def of(cls, trust: str | Collection[str]) -> "OwnCode":
        return cls(dict.fromkeys([trust] if isinstance(trust, str) else trust, Path.cwd()))

    def build(self, address: str) -> nn.Module:
        if address not in self.folders:
            raise InputError(
                f"These weights belong to the code {address!r}, which is never imported just because a file names it. "
                "If it is yours, name it with --trust (in Python, trust=), or under `own` in params.yaml."
            )
        folder, (module_name, _, function) = self.folders[address], address.partition(":")
        if not folder.is_dir():
            raise InputError(f"{address} cannot be loaded: {folder} is not a folder. Correct own.folder.")
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        # Seeded, so that any weights that it leaves random are the same each time. It may also print.
        with chdir(folder), torch.random.fork_rng([]), redirect_stdout(sys.stderr):
            torch.default_generator.manual_seed(0)
            try:
                network = getattr(import_module(module_name), function)()
            except Exception as error:
                raise InputError(
                    f"{address} cannot be loaded: {type(error).__name__}: {error}. It must be a function without "
                    f"arguments, in a module that is in {folder} or installed."
                ) from error
        if not isinstance(network, nn.Module):
            raise InputError(f"{address} returned {type(network).__name__}, not a torch.nn.Module.")
        return network.cpu().eval()
