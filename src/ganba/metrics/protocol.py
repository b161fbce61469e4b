"""Countermeasure protocols: which utterances there are, and the truth about each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ganba.errors import InputError
from ganba.metrics.cells import NO_ATTACK, Key
from ganba.metrics.choices import NO_CHOICE, NOT_NEEDED
from ganba.metrics.trials import index_trials, read_trial_list

UNKNOWN_ATTACK = "unknown"


@dataclass(frozen=True)
class Protocol:
    """One entry per utterance, in the file's order. The attack is `-` if bona fide, and `unknown` if not given.

    `subsets` are those that were kept, and `left_out` counts the utterances of the others.
    """

    names: list[str]
    is_bonafide: NDArray[np.bool_]
    attacks: list[str]
    speakers: list[str] | None
    environments: list[str] | None
    subsets: tuple[str, ...] = ()
    left_out: int = 0


def read_protocol(path: Path, subset: str | None = None) -> Protocol:
    """Read an ASVspoof 2019, 2021 or 5 protocol, `utterance label` lines, or a table with a header.

    Of keys with subsets, `eval` is kept unless `subset` names another, or `all`.
    """
    trials = read_trial_list(path, NOT_NEEDED, NO_CHOICE)
    if trials.keys is None or "name" not in trials.text:
        raise InputError(f"{path} is not a protocol: each line needs an utterance and its label, bonafide or spoof.")
    index_trials(trials.table, trials.text["name"])
    rows = trials.rows_of(subset)
    left_out = len(trials.keys) - len(rows)
    text = {role: [cells[row] for row in rows.tolist()] if left_out else cells for role, cells in trials.text.items()}
    names, is_bonafide = text["name"], trials.keys[rows] != Key.SPOOF
    attacks = [
        NO_ATTACK if bonafide else UNKNOWN_ATTACK if attack in ("", NO_ATTACK) else attack
        for bonafide, attack in zip(is_bonafide, text.get("attack", [""] * len(names)), strict=True)
    ]
    subsets = tuple(sorted({name.lower() for name in set(text.get("subset", ()))}))
    return Protocol(names, is_bonafide, attacks, text.get("speaker"), text.get("environment"), subsets, left_out)
