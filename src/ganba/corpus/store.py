"""Arrays of different lengths, packed end to end in one file that readers memory-map."""

import json
import math
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganba.atomic import replacing
from ganba.errors import InputError

FORMAT_VERSION = 1

_HEADER = "store.json"
_LENGTHS = "lengths.npy"
_VALUES = "values.bin"
REBUILD = "Rebuild it with `dvc repro --force`, or restore it with `dvc checkout`."


class PackedStore:
    """`store[i]` is a read-only view: `[samples]` int16 for audio, `[frames, coefficients]` float32 for features."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            header = json.loads((folder / _HEADER).read_bytes())
            if header["version"] != FORMAT_VERSION:
                raise InputError(f"The store {folder} has format {header['version']}, not {FORMAT_VERSION}. {REBUILD}")
            self.lengths: NDArray[np.int64] = np.load(folder / _LENGTHS)
            self._ends = np.cumsum(self.lengths)
            self._values = _map(folder / _VALUES, header["dtype"], (int(self.lengths.sum()), *header["row_shape"]))
        except (OSError, EOFError, KeyError, ValueError) as error:
            raise InputError(f"The store {folder} is missing or damaged ({error}). {REBUILD}") from error

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int | np.integer) -> NDArray[Any]:
        end = self._ends[index]
        return self._values[end - self.lengths[index] : end]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[type["PackedStore"], tuple[Path]]:
        # A worker process maps the file again, instead of being sent a copy of it.
        return PackedStore, (self.folder,)


def _map(path: Path, dtype: str, shape: tuple[int, ...]) -> NDArray[Any]:
    size, expected = path.stat().st_size, math.prod(shape) * np.dtype(dtype).itemsize
    if size != expected:
        raise ValueError(f"{path.name} has {size} bytes, not {expected}")
    # An empty file cannot be mapped. Slices of a plain array are quicker than those of a memmap.
    return np.asarray(np.memmap(path, dtype, "r", shape=shape)) if size else np.empty(shape, dtype)


def write_store(folder: Path, arrays: Iterable[NDArray[Any]]) -> None:
    """Pack arrays that differ only in their first axis, holding one at a time. A failure keeps any earlier store."""
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / _VALUES) as partial:
        lengths, (dtype, row_shape) = _write_values(partial, arrays)
        # The header goes first and returns last, so that a kill in between leaves nothing that opens.
        (folder / _HEADER).unlink(missing_ok=True)
    (folder / _LENGTHS).unlink(missing_ok=True)  # It may be a link into DVC's cache.
    np.save(folder / _LENGTHS, lengths)
    header = {"version": FORMAT_VERSION, "dtype": dtype, "row_shape": row_shape}
    (folder / _HEADER).write_bytes(json.dumps(header).encode())


def _write_values(path: Path, arrays: Iterable[NDArray[Any]]) -> tuple[NDArray[np.int64], tuple[str, tuple[int, ...]]]:
    lengths, first = array("q"), None
    with path.open("wb") as file:
        for values in arrays:
            form = (values.dtype.str, values.shape[1:])
            first = first or form
            if form != first:
                raise ValueError(f"Array {len(lengths)} has the type and row shape {form}, but the first has {first}.")
            file.write(values.tobytes())
            lengths.append(len(values))
    return np.array(lengths, np.int64), first or ("<i2", ())
