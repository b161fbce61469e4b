"""Write a planned corpus's lists in the ASVspoof 2019 layout, and the record of where each utterance came from."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ganba.corpus.listing import SPLITS
from ganba.simulate.plan import Member, Scenario, peers
from ganba.simulate.sources import Source

GENDER_LISTS = {"f": "female", "m": "male", "": "unknown"}
MOST_NON_TARGETS = 10  # For one clip, so that the trial list grows with the corpus and not with its square.


def audio_folder(folder: Path, scenario: Scenario, split: str) -> Path:
    return folder / f"ASVspoof2019_{scenario}_{split}" / "flac"


def write_protocols(members: Sequence[Member], folder: Path, scenario: Scenario, seed: int) -> None:
    rng = np.random.default_rng(seed)
    cm, asv = (folder / f"ASVspoof2019_{scenario}_{kind}_protocols" for kind in ("cm", "asv"))
    stem = f"ASVspoof2019.{scenario}"
    for split in SPLITS:
        group = [member for member in members if member.split == split]
        _write(cm / f"{stem}.cm.{split}.{'trn' if split == 'train' else 'trl'}.txt", _countermeasure_lines(group))
        if split == "train":
            continue
        _write(asv / f"{stem}.asv.{split}.gi.trl.txt", _trial_lines(group, rng))
        for gender, word in GENDER_LISTS.items():
            if models := [member for member in group if member.speaker.gender == gender]:
                _write(asv / f"{stem}.asv.{split}.{word}.trn.txt", map(_enrolment_line, models))
    genders = sorted(f"{member.name},{member.speaker.gender}" for member in members)
    _write(folder / "speakers.csv", ["speaker,gender", *genders])


def write_provenance(members: Sequence[Member], pauses: Sequence[Source], folder: Path) -> None:
    """One JSON object a line. Paths are relative, so that the corpus is the same wherever its recordings lie."""
    root = Path(os.path.commonpath([clip.absolute() for member in members for clip in member.speaker.clips]))

    def describe(source: Source) -> dict[str, str | int]:
        clip = source.clip.absolute().relative_to(root).as_posix()
        return {"speaker": source.speaker, "clip": clip, "start": source.start, "stop": source.stop}

    rows: list[dict[str, object]] = [
        {
            "utterance": utterance.name,
            "role": utterance.role,
            "split": member.split,
            "speaker": member.name,
            "method": utterance.method,
            "environment": utterance.environment,
            "source": describe(utterance.source),
            "donor": describe(utterance.donor) if utterance.donor else None,
        }
        for member in members
        for utterance in member.utterances
    ]
    rows += [{"role": "pause", "source": describe(pause)} for pause in pauses]
    _write(folder / "provenance.jsonl", map(json.dumps, rows))


def read_speaker_ids(folder: Path) -> dict[str, str]:
    """The id that each speaker has in a simulated corpus, by the name of their folder."""
    rows = map(json.loads, (folder / "provenance.jsonl").read_bytes().splitlines())
    return {row["source"]["speaker"]: row["speaker"] for row in rows if "speaker" in row}


def _countermeasure_lines(group: Sequence[Member]) -> Iterator[str]:
    for member in group:
        for utterance in member.utterances:
            if utterance.role != "enrolment":
                yield f"{member.name} {utterance.name} {utterance.environment} {utterance.method} {utterance.role}"


def _trial_lines(group: Sequence[Member], rng: np.random.Generator) -> Iterator[str]:
    for member in group:
        others = peers(member, group)
        for utterance in member.utterances:
            if utterance.role == "spoof":
                yield f"{member.name} {utterance.name} {utterance.method} spoof"
            elif utterance.role == "bonafide":
                if not utterance.shares_enrolments_session:
                    yield f"{member.name} {utterance.name} bonafide target"
                for index in sorted(rng.permutation(len(others))[:MOST_NON_TARGETS]):
                    yield f"{others[index].name} {utterance.name} bonafide nontarget"


def _enrolment_line(member: Member) -> str:
    names = (utterance.name for utterance in member.utterances if utterance.role == "enrolment")
    return f"{member.name} {','.join(sorted(names))}"


def _write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
