"""Countermeasure protocols: which utterances there are, and the truth about each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ganba.errors import InputError
from ganba.metrics.cells import NO_ATTACK, Key
from ganba.metrics.trials import index_trials, read_trial_list

UNKNOWN_ATTACK = "unknown"


@dataclass(frozen=True)
class Protocol:
    """One entry per utterance, in the file's order. The attack is `-` if bona fide, and `unknown` if not given."""

    names: list[str]
    is_bonafide: NDArray[np.bool_]
    attacks: list[str]
    speakers: list[str] | None
    environments: list[str] | None


def read_protocol(path: Path) -> Protocol:
    """Read an ASVspoof 2019, 2021 or 5 protocol, `utterance label` lines, or a table with a header."""
    trials = read_trial_list(path)
    if trials.keys is None or "name" not in trials.text:
        raise InputError(f"{path} is not a protocol: each line needs an utterance and its label, bonafide or spoof.")
    names = trials.text["name"]
    index_trials(trials.table, names)
    is_bonafide = trials.keys != Key.SPOOF
    attacks = [
        NO_ATTACK if bonafide else UNKNOWN_ATTACK if attack in ("", NO_ATTACK) else attack
        for bonafide, attack in zip(is_bonafide, trials.text.get("attack", [""] * len(names)), strict=True)
    ]
    return Protocol(names, is_bonafide, attacks, trials.text.get("speaker"), trials.text.get("environment"))
