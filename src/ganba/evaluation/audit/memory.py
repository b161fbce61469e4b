"""The outcomes of an audit's finished steps, so that a kill or a repeat costs none of them."""

import io
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

import numpy as np

from ganba.atomic import replacing
from ganba.evaluation.scoreboard import Changed

# For each seed of an attack: its outcome and, if that is on a spectrogram, the outcome of the audio made from it.
Outcomes = list[list[Changed]]


def remembered(path: Path | None, work: Callable[[], Outcomes]) -> Outcomes:
    """`path` must be named after everything that the outcomes depend on."""
    if path and path.exists():
        with np.load(path) as stored:
            seeds, versions = stored["shape"]
            names = [field.name for field in fields(Changed)]
            return [
                [
                    Changed(**{name: stored.get(f"{seed}.{version}.{name}") for name in names})
                    for version in range(versions)
                ]
                for seed in range(seeds)
            ]
    outcomes = work()
    if path:
        arrays = {
            f"{seed}.{version}.{name}": values
            for seed, versions in enumerate(outcomes)
            for version, changed in enumerate(versions)
            for name, values in vars(changed).items()
            if values is not None
        }
        np.savez(content := io.BytesIO(), shape=np.array([len(outcomes), len(outcomes[0])]), **arrays)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(content.getvalue())
    return outcomes
