"""The trials that one file lists, with whatever it says about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ganba.errors import InputError
from ganba.metrics.cells import Key, parse_keys, parse_scores
from ganba.metrics.choices import Choice
from ganba.metrics.columns import find_columns
from ganba.metrics.curves import Floats
from ganba.metrics.headings import KEY_ROLES, SCORE_ROLES
from ganba.tables import Table, read_table

CHALLENGE_SUBSET = "eval"
ALL_SUBSETS = "all"


@dataclass(frozen=True)
class TrialList:
    """`text` and `scores` hold the columns that the file has, by their roles in `headings`."""

    table: Table
    text: Mapping[str, list[str]]
    scores: Mapping[str, Floats]
    keys: NDArray[np.int8] | None

    @property
    def has_speaker_trials(self) -> bool:
        """Whether a trial is an utterance against a claimed speaker, so that an utterance may come several times."""
        return self.keys is not None and bool(np.isin(self.keys, (Key.TARGET, Key.NONTARGET)).any())

    def rows_of(self, subset: str | None) -> NDArray[np.intp]:
        """The rows of one subset, or of `all`. The default is the challenge's own, where the file has it."""
        cells = self.text.get("subset", [])
        known = {cell.lower() for cell in set(cells)}
        wanted = CHALLENGE_SUBSET if subset is None else subset.lower()
        if wanted in known:
            return np.flatnonzero([cell.lower() == wanted for cell in cells])
        if subset is None or wanted == ALL_SUBSETS:
            return np.arange(len(self.table.rows))
        raise InputError(
            f"{self.table.path} has no subset {subset!r}. Its subsets: {', '.join(sorted(known)) or 'none'}."
        )


def read_trial_list(path: Path, score: Choice, label: Choice) -> TrialList:
    table, columns = find_columns(read_table(path), score, label)
    scores = {role: parse_scores(table, columns.pop(role)) for role in SCORE_ROLES if role in columns}
    paired = "cm_score" in scores and "asv_score" in scores
    labels = [
        parse_keys(table, columns.pop(role), paired or role == "sasv_key") for role in KEY_ROLES if role in columns
    ]
    for other in labels[1:]:
        if (clash := (other == Key.SPOOF) != (labels[0] == Key.SPOOF)).any():
            raise table.error(int(clash.argmax()), "one label says spoof and the other does not. Correct one.")
    if "" in columns.get("name", ()):
        raise table.error(columns["name"].index(""), "the utterance's name is empty.")
    trials = TrialList(table, columns, scores, labels[0] if labels else None)
    if trials.has_speaker_trials and (vague := labels[0] == Key.BONAFIDE).any():
        raise table.error(int(vague.argmax()), "other rows say target or nontarget, so bonafide must say which it is.")
    return trials


def index_trials(table: Table, identities: Sequence[str]) -> dict[str, int]:
    """Each trial's row. A repeated trial is refused."""
    rows = dict(zip(identities, range(len(identities)), strict=True))
    if len(rows) < len(identities):
        first_rows: dict[str, int] = {}
        for row, identity in enumerate(identities):
            if (first := first_rows.setdefault(identity, row)) != row:
                raise table.error(row, f"the trial {identity!r} repeats line {table.lines[first]}. Keep one of them.")
    return rows
