"""What a reader finds in a corpus, before any audio is decoded."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ganba.errors import InputError

Gender = Literal["f", "m", ""]
SPLITS = ("train", "dev", "eval")
TRIAL_KEYS = ("target", "nontarget", "spoof")
NONE = "-"
# How the `source` of a neural model's spoofs begins.
NEURAL = "neural:"


@dataclass(frozen=True, slots=True)
class Utterance:
    name: str
    path: Path
    speaker: str
    split: str
    gender: Gender = ""
    attack: str = NONE  # NONE means bona fide.
    environment: str = NONE
    is_enrolment: bool = False  # Audio that only enrols, and that the PAD is neither trained nor scored on.
    source: str = ""  # Its labelled table or folder, or neural model. Only such a clip may lack a speaker.
    group: str = ""  # What ties a labelled clip to others: its page, session or speaker.


@dataclass(frozen=True, slots=True)
class Enrolment:
    """A speaker model, and the names of the utterances that it is made from."""

    model: str
    speaker: str
    split: str
    utterances: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Trial:
    model: str
    utterance: str
    split: str
    key: str


@dataclass(frozen=True)
class Listing:
    utterances: tuple[Utterance, ...]
    enrolment: tuple[Enrolment, ...] = ()
    trials: tuple[Trial, ...] = ()


def check_listing(listing: Listing) -> None:
    """Refuse a listing that repeats itself, leaks a speaker between splits, or refers to what it does not hold."""
    problems = list(dict.fromkeys([*_utterance_problems(listing.utterances), *_reference_problems(listing)]))
    if problems:
        shown = "\n  ".join(problems[:20]) + (f"\n  and {len(problems) - 20} more" if len(problems) > 20 else "")
        raise InputError(f"The corpus is inconsistent. Correct its protocols:\n  {shown}")


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _utterance_problems(utterances: tuple[Utterance, ...]) -> Iterator[str]:
    if not utterances:
        yield "It lists no utterances."
    for name in _repeated(utterance.name for utterance in utterances):
        yield f"The utterance {name} is listed more than once."
    splits_of = defaultdict(set)
    for utterance in utterances:
        splits_of[utterance.speaker].add(utterance.split)
    for speaker, splits in splits_of.items():
        if speaker and len(splits) > 1:
            yield f"The speaker {speaker} is in {' and '.join(sorted(splits))}, but splits must share no speaker."
        for split in sorted(splits.difference(SPLITS)):
            yield f"The split {split!r} is none of {', '.join(SPLITS)}."


def _reference_problems(listing: Listing) -> Iterator[str]:
    utterances = {(utterance.split, utterance.name): utterance for utterance in listing.utterances}
    for model in _repeated(enrolment.model for enrolment in listing.enrolment):
        yield f"The model {model} is enrolled more than once."
    for enrolment in listing.enrolment:
        if not enrolment.utterances:
            yield f"The model {enrolment.model} has no enrolment utterances."
        for name in enrolment.utterances:
            clip = utterances.get((enrolment.split, name))
            if clip is None or clip.attack != NONE or clip.speaker != enrolment.speaker:
                yield (
                    f"The model {enrolment.model} is enrolled with {name}, "
                    f"which is not bona fide speech of {enrolment.speaker} in {enrolment.split}."
                )
    models = {(enrolment.split, enrolment.model) for enrolment in listing.enrolment}
    for trial in listing.trials:
        clip = utterances.get((trial.split, trial.utterance))
        if (trial.split, trial.model) not in models:
            yield f"A trial claims the model {trial.model}, which is not enrolled in {trial.split}."
        if clip is None:
            yield f"A trial tests {trial.utterance}, which is not an utterance of {trial.split}."
        elif trial.key not in TRIAL_KEYS or (trial.key == "spoof") != (clip.attack != NONE):
            label = "bona fide" if clip.attack == NONE else "a spoof"
            yield f"A trial has the key {trial.key!r} for {trial.utterance}, which is {label}."
