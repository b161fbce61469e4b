"""Splits that share no speaker or group. Each one's split follows from its own name, so adding one moves no other."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ganba.corpus.labelled.recording import Recording, identity
from ganba.errors import InputError


@dataclass(frozen=True)
class Shares:
    """The chance of each speaker or group to be held out."""

    dev: float
    eval: float


def lot(seed: int, name: str) -> float:
    """In [0, 1), and the same on any machine."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode(errors="surrogateescape")).digest()[:6]) / 2**48


class Units:
    """The sets of recordings that speakers and groups tie together, and the splits that are stated for them.

    `settled` has the split of each speaker that the main corpus has too, by `identity`.
    """

    def __init__(self, recordings: Sequence[Recording], settled: Mapping[str, str]) -> None:
        self.recordings, self.names = recordings, _unit_names(recordings)
        reasons: dict[str, dict[str, str]] = defaultdict(dict)
        for one, unit in zip(recordings, self.names, strict=True):
            if unit and one.split:
                reasons[unit].setdefault(one.split, f"{one.name} is in {one.split}")
            if split := settled.get(identity(one.speaker or one.group)):
                reasons[unit].setdefault(split, f"the corpus has {one.speaker or one.group} in {split}")
        for unit, found in reasons.items():
            if len(found) > 1:
                raise InputError(
                    f"Splits must share no speaker and no source, but {' and '.join(found.values())}, and all of these "
                    f"belong with {unit!r}. Leave their splits empty, or rename a source column that does not mean "
                    "a page or a session."
                )
        self._stated = {unit: next(iter(found)) for unit, found in reasons.items()}

    def split(self, seed: int, shares: Shares) -> list[Recording]:
        """Each recording with its split, and with its unit as its group."""
        placed = []
        for one, unit in zip(self.recordings, self.names, strict=True):
            # By its bare name, a clip of no unit stays with a copy-synthesis of that name in another folder.
            drawn = lot(seed, unit or PurePosixPath(one.name).stem)
            split = "dev" if drawn < shares.dev else "eval" if drawn >= 1 - shares.eval else "train"
            placed.append(replace(one, split=self._stated.get(unit) or one.split or split, group=unit))
        return placed


def _unit_names(recordings: Sequence[Recording]) -> list[str]:
    """A unit is named after its first group, so that a new speaker on a known page does not rename it."""
    ties = [
        [(kind, identity(name)) for kind, name in enumerate([one.group, one.speaker]) if name] for one in recordings
    ]
    nodes = sorted({node for own in ties for node in own})
    number = {node: index for index, node in enumerate(nodes)}
    edges = np.array([(number[own[0]], number[own[-1]]) for own in ties if own], np.int64).reshape(-1, 2)
    graph = coo_array((np.ones(len(edges)), edges.T), shape=(len(nodes), len(nodes)))
    components = connected_components(graph, directed=False)[1]
    first = np.unique(components, return_index=True)[1]
    return [nodes[first[components[number[own[0]]]]][1] if own else "" for own in ties]
