"""A workspace's labelled recordings: checked before any work, and ingested with its corpus."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ganba import SAMPLE_RATE
from ganba.audio.decode import recorded_rate
from ganba.corpus.ingest import Clip, decode_all, ingest
from ganba.corpus.labelled.joining import join
from ganba.corpus.labelled.recording import Recording, identity
from ganba.corpus.labelled.splits import Units
from ganba.corpus.labelled.summary import SUMMARY_FILE, Summary, count_sources
from ganba.corpus.listing import NONE, Listing
from ganba.corpus.rows import sample_rows
from ganba.corpus.store import PackedStore, write_store
from ganba.errors import InputError
from ganba.pipeline.inputs import labelled_recordings, labelled_shares, require_a_tandem
from ganba.pipeline.layout import Workspace
from ganba.progress import track
from ganba.simulate.equalising import FEWEST_OF_A_CLASS, Equaliser, Shortcuts, clip_cues

STAND_IN_CLIPS = 500


def ingest_with_labelled(workspace: Workspace, main: Listing, names: Mapping[str, str], folder: Path) -> None:
    """`names` has the id in `main` of each speaker, by the name that the user knows them by."""
    params, splits = workspace.params, {one.speaker: one.split for one in main.utterances}
    people = {identity(name): speaker for name, speaker in names.items()}
    units = Units(labelled_recordings(params, workspace.root), {name: splits[id_] for name, id_ in people.items()})
    placed = units.split(params.labelled.split_seed, labelled_shares(params))
    with workspace.temporary() as scratch:
        write_store(scratch / "decoded", decode_all([one.path for one in placed]))
        decoded = PackedStore(scratch / "decoded")
        kept = _without_copies(placed, decoded)
        recordings, clips = [placed[row] for row in kept], [decoded[row] for row in kept]
        if not main.utterances:
            require_a_tandem(recordings)
        shortcuts = _equalise(recordings, clips, main, params.labelled.equalise, scratch / "equalised")
        ingest(join(main, recordings, people), folder, clips)
    measured = asdict(shortcuts) if shortcuts else {"before": {}, "after": {}, "bound": 0.0}
    summary = Summary(count_sources(recordings), len(placed) - len(kept), **measured)
    (folder / SUMMARY_FILE).write_text(json.dumps(asdict(summary)), encoding="utf-8")
    for caution in summary.cautions():
        logging.getLogger(__name__).warning("%s", caution)


def _without_copies(recordings: Sequence[Recording], clips: PackedStore) -> list[int]:
    """The rows of distinct audio. A copy could put the same speech in two splits, or in enrolment and in a test."""
    kept: dict[bytes, int] = {}
    problems = []
    for row, one in enumerate(recordings):
        key = hashlib.sha256(clips[row].data).digest()
        first = recordings[kept.setdefault(key, row)]
        if not np.ptp(clips[row]):
            problems.append(f"{one.path} is silent.")
        elif first.is_bonafide != one.is_bonafide:
            problems.append(f"{one.path} is the same audio as {first.path}, which has the other label.")
    if problems:
        raise InputError(
            f"{len(problems)} labelled recording(s) cannot be used. Correct or remove them:\n  " + "\n  ".join(problems)
        )
    return list(kept.values())


def _equalise(
    recordings: Sequence[Recording], clips: list[Clip], main: Listing, enabled: bool, store: Path
) -> Shortcuts | None:
    """Replaces the train clips in `clips`. Dev and eval stay as recorded, as the deployed system will hear them."""
    rows = [row for row, one in enumerate(recordings) if one.split == "train"]
    labels = [recordings[row].is_bonafide for row in rows]
    cues = [clip_cues(clips[row], recorded_rate(recordings[row].path)) for row in track(rows, "Measuring shortcuts")]
    scarce = [label for label in (True, False) if labels.count(label) < FEWEST_OF_A_CLASS]
    for label in scarce if len(scarce) == 1 else ():
        for clip in _stand_ins(main, label):
            cues.append(clip_cues(clip, SAMPLE_RATE))
            labels.append(label)
    if min(map(labels.count, (True, False))) < FEWEST_OF_A_CLASS:
        return None
    equaliser = Equaliser(cues, np.array(labels), enabled)
    write_store(store, (equaliser.equalised(index, clips[row]) for index, row in enumerate(rows)))
    after = []
    for row, clip in zip(track(rows, "Measuring what is left"), PackedStore(store), strict=True):
        clips[row] = clip
        after.append(clip_cues(clip, SAMPLE_RATE))
    return equaliser.shortcuts([*after, *cues[len(rows) :]])


def _stand_ins(main: Listing, is_bonafide: bool) -> Iterator[Clip]:
    """The corpus's train clips of a class that the labelled data lacks: what training will set the others against."""
    paths = [one.path for one in main.utterances if one.split == "train" and (one.attack == NONE) == is_bonafide]
    return decode_all([paths[row] for row in sample_rows(np.arange(len(paths)), STAND_IN_CLIPS)])
