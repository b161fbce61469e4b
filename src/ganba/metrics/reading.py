"""Score files, joined to their protocols, as labelled scores."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ganba.errors import InputError
from ganba.metrics.cells import Key
from ganba.metrics.choices import NO_CHOICE, NOT_NEEDED, Choice
from ganba.metrics.curves import Floats
from ganba.metrics.trials import TrialList, index_trials, read_trial_list

_FOLDER_OR_EXTENSION = re.compile(
    r"^.*[/\\]|\.(flac|wav|mp[34]|ogg|opus|m4a|webm|aac|aiff?|amr|caf|sph|3gp|mk[av]|mov)$", re.IGNORECASE
)


class AsvScores(NamedTuple):
    target: Floats
    nontarget: Floats
    spoof: Floats


@dataclass(frozen=True)
class LabelledScores:
    """One entry per trial. `scores` holds the score columns that the file has, by their roles in `headings`."""

    path: Path
    keys: NDArray[np.int8]
    scores: Mapping[str, Floats]
    attacks: NDArray[np.str_] | None
    speakers: NDArray[np.object_] | None
    subsets: tuple[str, ...]

    def has(self, key: Key) -> bool:
        return bool((self.keys == key).any())

    def require(self, *keys: Key) -> None:
        for key in keys:
            if not self.has(key):
                raise InputError(f"{self.path} has no {key.name.lower()} trials, and the metrics need some.")

    def by_speaker_key(self, scores: Floats) -> AsvScores:
        return AsvScores(*(scores[self.keys == key] for key in (Key.TARGET, Key.NONTARGET, Key.SPOOF)))

    def asv_scores(self) -> AsvScores:
        scores = self.scores.get("asv_score", self.scores.get("score"))
        if scores is None:
            raise InputError(f"{self.path} has no ASV scores. Name their column asv_score.")
        return self.by_speaker_key(scores)


def read_scores(
    path: Path,
    protocol: Path | None = None,
    subset: str | None = None,
    score: Choice = NO_CHOICE,
    label: Choice = NO_CHOICE,
) -> LabelledScores:
    """Read scores with their own labels or a protocol's, which is then the file that `label` chooses a column of.

    Of keys with subsets, as ASVspoof 2021's, `eval` is kept unless `subset` names another, or `all`.
    """
    scored, truth = _read_both(path, protocol, score, label)
    return _labelled(scored, truth, subset)


def read_asv_trials(
    path: Path,
    protocol: Path | None = None,
    subset: str | None = None,
    score: Choice = NO_CHOICE,
    label: Choice = NO_CHOICE,
) -> LabelledScores:
    """`read_scores` for target, non-target and spoof trials. `subset` counts only if they have subsets."""
    scored, truth = _read_both(path, protocol, score, label)
    trials = _labelled(scored, truth, subset if "subset" in truth.text else None)
    trials.require(Key.TARGET, Key.NONTARGET, Key.SPOOF)
    return trials


def read_asv_scores(path: Path, protocol: Path | None = None, subset: str | None = None) -> AsvScores:
    """Read an ASV system's scores of target, non-target and spoof trials, such as the organisers'."""
    return read_asv_trials(path, protocol, subset).asv_scores()


def _read_both(path: Path, protocol: Path | None, score: Choice, label: Choice) -> tuple[TrialList, TrialList]:
    """The file with the scores and the one with the labels, which may be the same."""
    scored = read_trial_list(path, score, label if protocol is None else NOT_NEEDED)
    if not scored.scores:
        choose = f", or choose it with {score.option}" if score.option else ""
        raise InputError(
            f"{path} has no score column. In a header, name it score{choose}. A protocol goes after --protocol."
        )
    truth = scored if protocol is None else read_trial_list(protocol, NOT_NEEDED, label)
    if truth.keys is None:
        advice = "Give the labels with --protocol FILE" if protocol is None else "Each trial needs one, such as spoof"
        choose = f", or choose their column with {label.option}" if label.option else ""
        raise InputError(f"{truth.table.path} has no label column. {advice}{choose}.")
    return scored, truth


def _labelled(scored: TrialList, truth: TrialList, subset: str | None) -> LabelledScores:
    assert truth.keys is not None
    wanted = truth.rows_of(subset)
    if truth is not scored:
        rows = _match_rows(scored, truth, wanted)
        _require_same_labels(scored, rows, truth.keys[wanted])
    else:
        rows = wanted
        # Without the claimed speaker, one utterance tried against two speakers would look like a repeat.
        if "name" in scored.text and (not scored.has_speaker_trials or "speaker" in scored.text):
            index_trials(scored.table, _identities(scored, scored.has_speaker_trials))

    def column(role: str) -> NDArray[np.object_] | None:
        sources = ((trials, kept) for trials, kept in ((truth, wanted), (scored, rows)) if role in trials.text)
        return next((np.array(trials.text[role], dtype=object)[kept] for trials, kept in sources), None)

    attacks, subsets = column("attack"), column("subset")
    return LabelledScores(
        path=scored.table.path,
        keys=truth.keys[wanted],
        scores={role: scores[rows] for role, scores in scored.scores.items()},
        attacks=None if attacks is None else attacks.astype(str),
        speakers=column("speaker"),
        subsets=() if subsets is None else tuple(sorted(set(map(str.lower, set(subsets))))),
    )


def _identities(trials: TrialList, with_speaker: bool, bare: bool = False) -> list[str]:
    if "name" not in trials.text:
        raise InputError(f"{trials.table.path} has no utterance names to match by. Name their column filename.")
    names = trials.text["name"]
    if bare:
        names = [_FOLDER_OR_EXTENSION.sub("", name) for name in names]
    if with_speaker:
        return [f"{speaker} {name}" for speaker, name in zip(trials.text["speaker"], names, strict=True)]
    return names


def _match_rows(scored: TrialList, truth: TrialList, wanted: NDArray[np.intp]) -> NDArray[np.intp]:
    """The row of the score file for each wanted row of the protocol."""
    with_speaker = truth.has_speaker_trials and "speaker" in scored.text and "speaker" in truth.text
    # One file may give paths where the other gives bare names.
    bare = set(_identities(scored, False)[:100]).isdisjoint(_identities(truth, False))
    given, listed = _identities(scored, with_speaker, bare), _identities(truth, with_speaker, bare)
    if (permutation := _permutation(given, listed)) is not None:
        return permutation[wanted]
    index_trials(scored.table, given)
    listed_rows = index_trials(truth.table, listed)
    places = np.array([listed_rows.get(identity, -1) for identity in given])
    if (extra := np.flatnonzero(places < 0)).size:
        raise scored.table.error(
            extra[0],
            f"the extra trial {given[extra[0]]!r} is not in {truth.table.path} ({extra.size} such in all). "
            "Remove it, or give the protocol that these scores belong to.",
        )
    rows = np.full(len(listed), -1)
    rows[places] = np.arange(len(given))
    if (missing := wanted[rows[wanted] < 0]).size:
        advice = ", or choose the part that you scored with --subset" if "subset" in truth.text else ""
        raise truth.table.error(
            missing[0],
            f"the trial {listed[missing[0]]!r} is missing from {scored.table.path} ({missing.size} such in all). "
            f"Score every trial{advice}.",
        )
    return rows[wanted]


def _permutation(given: list[str], listed: list[str]) -> NDArray[np.intp] | None:
    """Where each listed trial is among the given ones, if both hold the same trials once each: the usual case.

    Sorting 64-bit hashes stays quick at sizes where a dictionary's look-ups miss the processor's cache.
    """
    given_hashes, listed_hashes = (np.fromiter(map(hash, names), np.int64) for names in (given, listed))
    given_order, listed_order = given_hashes.argsort(), listed_hashes.argsort()
    ordered = given_hashes[given_order]
    if not np.array_equal(ordered, listed_hashes[listed_order]) or (ordered[1:] == ordered[:-1]).any():
        return None
    rows = np.empty_like(given_order)
    rows[listed_order] = given_order
    return rows


def _require_same_labels(scored: TrialList, rows: NDArray[np.intp], keys: NDArray[np.int8]) -> None:
    if scored.keys is None:
        return
    own = scored.keys[rows]
    # Bona fide agrees with both target and nontarget.
    vague = (np.maximum(own, keys) == Key.BONAFIDE) & (np.minimum(own, keys) != Key.SPOOF)
    if (clashes := np.flatnonzero((own != keys) & ~vague)).size:
        first = clashes[0]
        raise scored.table.error(
            rows[first],
            f"the label is {Key(own[first]).name.lower()}, but the protocol says {Key(keys[first]).name.lower()}. "
            "Correct it, or give the protocol that these scores belong to.",
        )
