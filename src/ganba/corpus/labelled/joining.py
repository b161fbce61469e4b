"""Labelled recordings as rows of the corpus, with speaker trials wherever their speakers allow some."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ganba.corpus.labelled.recording import Recording, identity
from ganba.corpus.labelled.splits import lot
from ganba.corpus.listing import NONE, SPLITS, Enrolment, Listing, Trial, Utterance
from ganba.metrics.protocol import UNKNOWN_ATTACK

MOST_ENROLMENT_CLIPS = 3
MOST_NON_TARGETS = 10
FEWEST_ENROLLED = 2  # A non-target trial needs a second speaker.


def join(main: Listing, recordings: Sequence[Recording], people: Mapping[str, str]) -> Listing:
    """The main corpus, then the recordings in their order. `people` has the corpus's speakers by `identity`."""
    rows = _utterances(main, recordings, people)
    in_main = {utterance.speaker for utterance in main.utterances}
    enrolment: list[Enrolment] = []
    trials: list[Trial] = []
    for split in SPLITS[1:]:
        spoken = [row for row in rows if row.split == split and row.speaker]
        models = _enrol([row for row in spoken if row.speaker not in in_main])
        enrolment += models
        trials += _bonafide_trials(spoken, models)
        # The corpus's own speakers get spoof trials alone: a bona fide clip may be one that they were enrolled from.
        claimed = {model.speaker: model.model for model in (*main.enrolment, *models)}
        spoofs = (row for row in spoken if row.attack != NONE and row.speaker in claimed)
        trials += [Trial(claimed[row.speaker], row.name, split, "spoof") for row in spoofs]
    enrolling = {name for model in enrolment for name in model.utterances}
    rows = [replace(row, is_enrolment=row.name in enrolling) for row in rows]
    return Listing((*main.utterances, *rows), (*main.enrolment, *enrolment), (*main.trials, *trials))


def _utterances(main: Listing, recordings: Sequence[Recording], people: Mapping[str, str]) -> list[Utterance]:
    # The simulator names its speakers and methods as ASVspoof does, but they are not the same ones.
    taken_speakers = {one.speaker for one in main.utterances if one.speaker} | {one.model for one in main.enrolment}
    taken_methods, spellings, rows = {one.attack for one in main.utterances}, dict(people), []
    for one in recordings:
        speaker = spellings.setdefault(identity(one.speaker), _apart(one.speaker, taken_speakers))
        attack = NONE if one.is_bonafide else _apart(one.method or UNKNOWN_ATTACK, taken_methods)
        rows.append(
            Utterance(one.name, one.path, speaker, one.split, one.gender, attack, source=one.source, group=one.group)
        )
    return rows


def _apart(name: str, taken: set[str]) -> str:
    return f"labelled-{name}" if name in taken else name


def _enrol(rows: Sequence[Utterance]) -> list[Enrolment]:
    """From one session of a speaker's, and at most half of their bona fide clips, so that the others can test it."""
    clips = defaultdict(list)
    for row in sorted(rows, key=lambda row: lot(0, row.name)):
        if row.attack == NONE:
            clips[row.speaker, row.split].append(row)
    models = []
    for (speaker, split), own in sorted(clips.items()):
        session = [row.name for row in own if row.group == own[0].group]
        if chosen := session[: min(MOST_ENROLMENT_CLIPS, len(own) // 2)]:
            models.append(Enrolment(speaker, speaker, split, tuple(chosen)))
    return models if len(models) >= FEWEST_ENROLLED else []


def _bonafide_trials(rows: Sequence[Utterance], models: Sequence[Enrolment]) -> Iterator[Trial]:
    """Impostors claim those of their own gender, where there are any. Each clip takes the next few in turn."""
    enrolling, genders = {name for model in models for name in model.utterances}, {r.speaker: r.gender for r in rows}
    peers = {}
    for model in models:
        others = [other.speaker for other in models if other is not model]
        peers[model.speaker] = [other for other in others if genders[other] == genders[model.speaker]] or others
    tests = [row for row in rows if row.attack == NONE and row.speaker in peers and row.name not in enrolling]
    # A test from the enrolment's own session would flatter the ASV.
    enrolled_in = {(row.speaker, row.group) for row in rows if row.name in enrolling}
    have_others = {row.speaker for row in tests if (row.speaker, row.group) not in enrolled_in}
    for number, row in enumerate(tests):
        if (row.speaker, row.group) not in enrolled_in or row.speaker not in have_others:
            yield Trial(row.speaker, row.name, row.split, "target")
        others = peers[row.speaker]
        for step in range(min(MOST_NON_TARGETS, len(others))):
            yield Trial(others[(number * MOST_NON_TARGETS + step) % len(others)], row.name, row.split, "nontarget")
