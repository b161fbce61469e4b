"""Make an ASVspoof 2019-style corpus from bona fide speech."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from joblib import Parallel, cpu_count, delayed

from ganba.corpus.listing import SPLITS
from ganba.corpus.speakers import Speaker
from ganba.errors import InputError
from ganba.progress import track
from ganba.simulate.methods import METHODS
from ganba.simulate.plan import FEWEST_IN_SPLIT, Scenario, plan_corpus
from ganba.simulate.protocols import audio_folder, write_protocols, write_provenance
from ganba.simulate.render import render_member
from ganba.simulate.sources import Recording, check_recordings, read_recordings
from ganba.simulate.staging import staged

FEWEST_SPEAKERS = FEWEST_IN_SPLIT * len(SPLITS)
UTTERANCES_PER_WORKER = 500  # Fewer would not repay the start of a process.


def simulate_corpus(
    speakers: list[Speaker],
    folder: Path,
    scenario: Scenario,
    seed: int,
    enrolment_clips: int = 5,
    spoofs_per_clip: int = 3,
    *,
    methods: Sequence[str] | None = None,
    workers: int | None = None,
) -> None:
    """Write audio, protocols, `speakers.csv` and `provenance.jsonl` to `folder`, which must be new or empty.

    `methods` narrows those of LA. `workers` changes only the speed.
    By default it follows the size of the corpus and the number of cores.
    """
    _check_settings(speakers, scenario, seed, enrolment_clips, spoofs_per_clip)
    _check_methods(list(METHODS) if methods is None else methods)
    speakers = sorted(speakers, key=lambda speaker: speaker.name)
    with staged(folder) as draft, TemporaryDirectory(dir=draft.parent) as store:
        recordings = _read_all(speakers, Path(store), workers)
        everything = [recording for own in recordings.values() for recording in own]
        check_recordings(everything)
        sources = {name: [source for each in own for source in each.utterances] for name, own in recordings.items()}
        members = plan_corpus(speakers, sources, scenario, seed, enrolment_clips, spoofs_per_clip, methods)

        for split in SPLITS:
            audio_folder(draft, scenario, split).mkdir(parents=True)
        utterances = sum(len(member.utterances) for member in members)
        processes = workers or max(1, min(cpu_count(), utterances // UTTERANCES_PER_WORKER))
        rendered = Parallel(processes, return_as="generator")(
            delayed(render_member)(member, audio_folder(draft, scenario, member.split), scenario, seed)
            for member in members
        )
        list(track(rendered, f"Simulating {scenario} speakers", len(members)))
        write_protocols(members, draft, scenario, seed)
        write_provenance(members, [pause for recording in everything for pause in recording.pauses], draft)


def _read_all(speakers: list[Speaker], store: Path, workers: int | None) -> dict[str, list[Recording]]:
    read = Parallel(workers or cpu_count(), prefer="threads", return_as="generator")(
        delayed(read_recordings)(speaker, store / str(number)) for number, speaker in enumerate(speakers)
    )
    return dict(
        zip((speaker.name for speaker in speakers), track(read, "Reading speakers", len(speakers)), strict=True)
    )


def _check_methods(methods: Sequence[str]) -> None:
    if not set(methods) <= set(METHODS) or not any("train" in METHODS[name].splits for name in methods):
        raise InputError(f"methods must be among {', '.join(METHODS)}, and one of them must be a method of train.")


def _check_settings(
    speakers: list[Speaker], scenario: str, seed: int, enrolment_clips: int, spoofs_per_clip: int
) -> None:
    if scenario not in get_args(Scenario):
        raise InputError(f"The scenario must be LA or PA, not {scenario!r}.")
    for name, value, lowest in (
        ("seed", seed, 0),
        ("enrolment_clips", enrolment_clips, 1),
        ("spoofs_per_clip", spoofs_per_clip, 1),
    ):
        if value < lowest:
            raise InputError(f"{name} must be at least {lowest}, not {value}.")
    if len(speakers) < FEWEST_SPEAKERS:
        raise InputError(
            f"Found {len(speakers)} speakers, but train, dev and eval need {FEWEST_IN_SPLIT} each."
            f" Give at least {FEWEST_SPEAKERS}, one sub-folder per speaker."
        )
    if repeated := [name for name, count in Counter(speaker.name for speaker in speakers).items() if count > 1]:
        raise InputError(f"Speakers are listed twice: {', '.join(repeated)}. Give each speaker once.")
