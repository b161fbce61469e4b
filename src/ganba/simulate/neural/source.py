"""One neural source: from a corpus's bona fide clips to a folder of spoofs, and from there into the corpus."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ganba.audio.decode import decode
from ganba.audio.write import write_audio
from ganba.corpus.labelled.splits import lot
from ganba.corpus.listing import NEURAL, NONE, Listing, Utterance
from ganba.progress import track
from ganba.simulate.frames import Samples
from ganba.simulate.render import finish, seeded

LIST_FILE = "spoofs.json"

# From a bona fide clip and its samples, to a spoof of the same length.
Maker = Callable[[Utterance, Samples, np.random.Generator], Samples]


def write_spoofs(listing: Listing, name: str, make: Maker, share: float, is_copy: bool, folder: Path) -> None:
    """One for this share of the bona fide clips. A copy keeps its original's speaker; other spoofs have none."""
    originals = [one for one in listing.utterances if one.attack == NONE and not one.is_enrolment]
    originals = [one for one in originals if lot(0, f"{name} {one.name}") < share]
    for number, one in enumerate(track(originals, f"Spoofs by {name}")):
        rng, original = seeded(0, name, one.name), decode(one.path)
        write_audio(folder / f"{number}.flac", finish(make(one, original, rng), original, rng))
    listed = {"is_copy": is_copy, "originals": [one.name for one in originals]}
    (folder / LIST_FILE).write_text(json.dumps(listed), encoding="utf-8")


def with_spoofs(listing: Listing, folders: Sequence[Path]) -> Listing:
    """Each folder's name is its method. A copy claims whoever its original is a target trial for."""
    originals, claims = {one.name: one for one in listing.utterances}, defaultdict(list)
    for trial in listing.trials:
        if trial.key == "target":
            claims[trial.utterance].append(trial)
    utterances, trials = list(listing.utterances), list(listing.trials)
    for folder in folders:
        listed, method = json.loads((folder / LIST_FILE).read_bytes()), folder.name
        for number, original in enumerate(map(originals.__getitem__, listed["originals"])):
            name, path = f"{original.name}_{method}", folder / f"{number}.flac"
            spoof = replace(original, name=name, path=path, attack=method, source=NEURAL + method)
            if listed["is_copy"]:
                trials += [replace(trial, utterance=name, key="spoof") for trial in claims[original.name]]
            utterances.append(spoof if listed["is_copy"] else replace(spoof, speaker="", gender=""))
    return Listing(tuple(utterances), listing.enrolment, tuple(trials))
