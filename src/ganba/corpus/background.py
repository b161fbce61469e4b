"""The speech that trains the ASV: VoxCeleb1, or any folder of speakers."""

import re
from pathlib import Path

from ganba.audio.files import visible_entries
from ganba.corpus.listing import Enrolment, Listing, Trial, Utterance
from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError
from ganba.tables import read_table

# The cleaned list comes first: it is the original less its faulty trials.
TRIAL_LISTS = ("veri_test2.txt", "veri_test.txt")
VOXCELEB_TEST_SPEAKERS = frozenset(f"id{number}" for number in range(10270, 10310))

_VOXCELEB_SPEAKER = re.compile(r"id\d{5}")
_KEYS = {"1": "target", "0": "nontarget"}


def read_background(folder: Path) -> Listing:
    """Each clip is named by its path from the speaker's folder on. Only VoxCeleb's test speakers are not in train."""
    roots = _voxceleb_roots(folder) or [folder]
    speakers = [(root, speaker) for root in roots for speaker in read_speakers(root, TRIAL_LISTS)]
    clips = [(clip.relative_to(root).as_posix(), clip, speaker) for root, speaker in speakers for clip in speaker.clips]
    places = [folder, *(root.parent for root in roots if root.name == "wav")]
    trial_list = next((place / name for name in TRIAL_LISTS for place in places if (place / name).is_file()), None)
    trials = _read_trials(trial_list, {name for name, _, _ in clips}) if trial_list else ()
    held_out = VOXCELEB_TEST_SPEAKERS | {_speaker(name) for trial in trials for name in (trial.model, trial.utterance)}
    utterances = (
        Utterance(name, clip, speaker.name, "eval" if speaker.name in held_out else "train", speaker.gender)
        for name, clip, speaker in clips
    )
    models = dict.fromkeys(trial.model for trial in trials)
    enrolment = (Enrolment(name, _speaker(name), "eval", (name,)) for name in models)
    return Listing(tuple(utterances), tuple(enrolment), trials)


def background_speakers(folder: Path) -> set[str]:
    """Those whom the ASV may train on."""
    roots = _voxceleb_roots(folder) or [folder]
    return {speaker.name for root in roots for speaker in read_speakers(root, TRIAL_LISTS)} - VOXCELEB_TEST_SPEAKERS


def _voxceleb_roots(folder: Path) -> list[Path]:
    """The `wav` folders of VoxCeleb speakers: one, or one for each archive if they were unpacked apart."""
    candidates = [folder / "wav", *(folder / entry.name / "wav" for entry in visible_entries(folder) if entry.is_dir())]
    return [
        root
        for root in candidates
        if root.is_dir() and any(e.is_dir() and _VOXCELEB_SPEAKER.fullmatch(e.name) for e in visible_entries(root))
    ]


def _speaker(name: str) -> str:
    return name.partition("/")[0]


def _read_trials(path: Path, names: set[str]) -> tuple[Trial, ...]:
    table = read_table(path)
    table.require_width(3)
    for index, (label, first, second) in enumerate(table.rows):
        if label not in _KEYS:
            raise table.error(index, f"unknown label {label!r}. Write 1 for the same speaker and 0 for two.")
        if (label == "1") != (_speaker(first) == _speaker(second)):
            raise table.error(index, f"the label {label} contradicts the speakers of {first} and {second}.")
    if missing := sorted({name for row in table.rows for name in row[1:]} - names):
        raise InputError(
            f"{path} names {len(missing)} missing clip(s). Unpack the test audio too, or remove the list:"
            + "".join(f"\n  {name}" for name in missing)
        )
    return tuple(Trial(first, second, "eval", _KEYS[label]) for label, first, second in table.rows)
