"""Decide everything about a corpus before any audio is made: splits, enrolment, methods, donors and names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ganba.corpus.labelled.splits import lot
from ganba.corpus.listing import NONE, SPLITS
from ganba.corpus.speakers import Speaker
from ganba.errors import InputError
from ganba.simulate.methods import METHODS, Conversion
from ganba.simulate.replay import CONFIGURATIONS
from ganba.simulate.rooms import ENVIRONMENTS
from ganba.simulate.sources import Source

Scenario = Literal["LA", "PA"]

DEV_SHARE, EVAL_SHARE = 0.2, 0.3
FEWEST_IN_SPLIT = 2  # A non-target trial and a conversion both need a second speaker.


@dataclass(frozen=True)
class Utterance:
    role: Literal["enrolment", "bonafide", "spoof"]
    source: Source
    method: str = NONE
    donor: Source | None = None
    environment: str = NONE
    name: str = ""
    # Against its own voiceprint it would match the room and the microphone too, so it is no target trial.
    shares_enrolments_session: bool = False


@dataclass(frozen=True)
class Member:
    """A speaker's part in the corpus."""

    name: str
    speaker: Speaker
    split: str
    utterances: tuple[Utterance, ...] = ()  # Each bona fide one is followed by its spoofs.


def plan_corpus(
    speakers: Sequence[Speaker],
    sources: dict[str, list[Source]],
    scenario: Scenario,
    seed: int,
    enrolment_clips: int,
    spoofs_per_clip: int,
    allowed: Sequence[str] | None = None,
) -> list[Member]:
    _check_enough_speech(sources, enrolment_clips)
    rng = np.random.default_rng(seed)
    splits = split_speakers(speakers, seed)
    members = [
        Member(f"{scenario}_{number:04d}", speaker, splits[speaker.name])
        for number, speaker in enumerate(speakers, start=1)
    ]
    # Drawn before anything that depends on the scenario, so that LA and PA enrol the same clips.
    enrolment, tests, too_close = {}, {}, set[Source]()
    for member in members:
        shuffled = _shuffled(sources[member.speaker.name], rng)
        enrolled = 0 if member.split == "train" else enrolment_clips
        session = _enrolment_session(shuffled, enrolled)
        enrolment[member.name] = (session or shuffled)[:enrolled]
        tests[member.name] = [source for source in shuffled if source not in enrolment[member.name]]
        too_close.update(session)

    planned = []
    for split in SPLITS:
        group = [member for member in members if member.split == split]
        methods, environments = _deal(_methods(scenario, split, allowed), rng), _deal(ENVIRONMENTS, rng)
        for index, member in enumerate(group):
            donors = [source for peer in peers(member, group) for source in tests[peer.name]]
            genuine = [Utterance("enrolment", source) for source in enrolment[member.name]]
            genuine += [
                Utterance("bonafide", one, shares_enrolments_session=one in too_close) for one in tests[member.name]
            ]
            utterances = []
            for utterance in genuine:
                if scenario == "PA":
                    utterance = replace(utterance, environment=next(environments))
                utterances.append(utterance)
                for _ in range(spoofs_per_clip if utterance.role == "bonafide" else 0):
                    method = next(methods)
                    donor = donors[rng.integers(len(donors))] if isinstance(METHODS.get(method), Conversion) else None
                    utterances.append(replace(utterance, role="spoof", method=method, donor=donor))
            group[index] = replace(member, utterances=tuple(utterances))
        planned += _name_utterances(group, f"{scenario}_{split[0].upper()}_", rng)
    return planned


def split_speakers(speakers: Sequence[Speaker], seed: int) -> dict[str, str]:
    """The split of each speaker follows from their own name, so adding one moves no other.

    Only a split that would have too few speakers borrows the nearest of another's.
    """
    lots = {speaker.name: lot(seed, speaker.name) for speaker in speakers}
    queue, count = sorted(lots, key=lots.__getitem__), len(lots)
    dev = np.clip(sum(drawn < DEV_SHARE for drawn in lots.values()), FEWEST_IN_SPLIT, count - 2 * FEWEST_IN_SPLIT)
    before_eval = sum(drawn < 1 - EVAL_SHARE for drawn in lots.values())
    before_eval = np.clip(before_eval, dev + FEWEST_IN_SPLIT, count - FEWEST_IN_SPLIT)
    return {
        name: "dev" if place < dev else "train" if place < before_eval else "eval" for place, name in enumerate(queue)
    }


def peers(member: Member, group: Sequence[Member]) -> list[Member]:
    """The others in a split who could pass for `member`: those of the same gender, if it is known and there are any."""
    others = [other for other in group if other.name != member.name]
    gender = member.speaker.gender
    return [other for other in others if gender and other.speaker.gender == gender] or others


def _enrolment_session(sources: Sequence[Source], count: int) -> list[Source]:
    """The utterances of the smallest sessions that hold enough to enrol. None if that would leave no other session.

    A session is a sub-folder where the speaker has several, and otherwise a file.
    """
    by_folder = len({source.clip.parent for source in sources}) > 1
    sessions = [source.clip.parent if by_folder else source.clip for source in sources]
    sizes, chosen = Counter(sessions), list[Path]()
    for session in sorted(sizes, key=lambda session: (sizes[session] < count, abs(sizes[session] - count))):
        if sum(map(sizes.__getitem__, chosen)) < count:
            chosen.append(session)
    found = [source for source, session in zip(sources, sessions, strict=True) if session in chosen]
    return found if len(found) < len(sources) else []


def _methods(scenario: Scenario, split: str, allowed: Sequence[str] | None) -> Sequence[str]:
    if scenario == "PA":
        return CONFIGURATIONS
    return [name for name, method in METHODS.items() if split in method.splits and name in (allowed or METHODS)]


def _check_enough_speech(sources: dict[str, list[Source]], enrolment_clips: int) -> None:
    # Asked of every speaker, so that whether a corpus is accepted does not depend on the seed.
    short = [f"{name} has {len(found)}" for name, found in sources.items() if len(found) <= enrolment_clips]
    if short:
        raise InputError(
            f"Each speaker needs at least {enrolment_clips + 1} utterances, {enrolment_clips} to enrol and one to test."
            " Add recordings, remove these speakers, or lower enrolment_clips:\n  " + "\n  ".join(short)
        )


def _name_utterances(group: list[Member], prefix: str, rng: np.random.Generator) -> list[Member]:
    """Number the utterances at random, so that a name says nothing of the label."""
    numbers = iter(rng.permutation(sum(len(member.utterances) for member in group)) + 1)

    def named(utterance: Utterance) -> Utterance:
        return replace(utterance, name=f"{prefix}{'A' if utterance.role == 'enrolment' else ''}{next(numbers):07d}")

    return [replace(member, utterances=tuple(map(named, member.utterances))) for member in group]


def _shuffled[Item](items: Sequence[Item], rng: np.random.Generator) -> list[Item]:
    return [items[index] for index in rng.permutation(len(items))]


def _deal[Item](items: Sequence[Item], rng: np.random.Generator) -> Iterator[Item]:
    """Deal from a deck that is shuffled whenever it runs out, so that all items come equally often."""
    while True:
        yield from _shuffled(items, rng)
