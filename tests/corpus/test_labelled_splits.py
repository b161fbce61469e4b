"""Splits and trials for labelled recordings, on seeded random tables."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ganba.corpus.labelled.joining import join
from ganba.corpus.labelled.needs import first_good_seed
from ganba.corpus.labelled.recording import Recording
from ganba.corpus.labelled.splits import Shares, Units
from ganba.corpus.listing import Listing, check_listing
from ganba.errors import InputError

SHARES = Shares(0.2, 0.2)


def recording(name, is_bonafide=True, **known):
    return Recording(str(name), Path(), is_bonafide, source="s", **known)


def split(recordings, seed=0, settled=None):
    return Units(recordings, settled or {}).split(seed, SHARES)


def random_table(seed):
    rng = np.random.default_rng(seed)
    speakers, pages = rng.integers(-10, 30, 200), rng.integers(-300, 40, 200)
    return [
        recording(n, bool(rng.integers(2)), speaker=f"s{s}" if s >= 0 else "", group=f"p{p}" if p >= 0 else "")
        for n, (s, p) in enumerate(zip(speakers, pages, strict=True))
    ]


@pytest.mark.parametrize("seed", range(10))
def test_splits_share_nothing_and_a_new_speaker_moves_nobody(seed):
    table = random_table(seed)
    splits = [one.split for one in split(table)]
    for field in ("speaker", "group"):
        pairs = {(getattr(one, field), part) for one, part in zip(table, splits, strict=True) if getattr(one, field)}
        assert len(pairs) == len(dict(pairs))
    page = next(one.group for one in table if one.group)
    newcomers = [recording("x", speaker="aaron"), recording("y", speaker="abe", group=page)]
    assert [one.split for one in split([*newcomers, *table[::-1]])][:1:-1] == splits


def test_the_shares_are_met_and_the_seed_draws_afresh():
    table = [recording(number, speaker=f"s{number}") for number in range(3000)]
    sizes = Counter(one.split for one in split(table))
    assert [sizes[part] / 3000 for part in ("train", "dev", "eval")] == pytest.approx([0.6, 0.2, 0.2], abs=0.03)
    assert split(table, seed=1) != split(table)


def test_a_stated_split_takes_all_of_a_speaker_and_a_contradiction_is_refused():
    for part in ("train", "dev", "eval"):
        table = [recording(1, speaker="Ann", split=part), recording(2, speaker="ANN"), recording(3, speaker="Bob")]
        assert {one.split for one in split(table, settled={"bob": part})} == {part}
    with pytest.raises(InputError, match="1 is in eval and 4 is in train"):
        split([*table, recording(4, speaker="ann", split="train")])
    with pytest.raises(InputError, match="1 is in eval and the corpus has Ann in dev"):
        split(table, settled={"ann": "dev"})


@pytest.mark.parametrize("prefix", "abcde")
def test_a_seed_is_found_that_gives_each_split_one_of_a_few_pages(prefix):
    table = [recording(f"{page}{real}", real, group=f"{prefix}{page}") for page in range(4) for real in (True, False)]
    seed = first_good_seed(Units(table, {}), SHARES, alone=False)
    assert Counter(one.split for one in split(table, seed)) == {"train": 4, "dev": 2, "eval": 2}


@pytest.mark.parametrize("prefix", "abcde")
def test_a_tiny_page_is_not_all_that_sets_the_thresholds(prefix):
    sizes = enumerate((2, 2, 2, 20, 20, 20, 20, 20))
    table = [recording(f"{page} {i}", i % 2 == 0, group=f"{prefix}{page}") for page, size in sizes for i in range(size)]
    found = Counter(one.split for one in split(table, first_good_seed(Units(table, {}), SHARES, alone=False)))
    assert min(found["dev"], found["eval"]) >= 20


def test_a_speaker_with_several_sessions_is_not_tested_in_the_one_that_enrolled_them():
    sessions = {"ann": "aabbbbcc", "bob": "dddddd"}
    table = [
        replace(recording(f"{speaker} {n}", True, group=group), speaker=speaker, split="dev")
        for speaker, groups in sessions.items()
        for n, group in enumerate(groups)
    ]
    listing = join(Listing(()), table, {})
    groups = {one.name: one.group for one in listing.utterances}
    enrolled = {model.speaker: {groups[name] for name in model.utterances} for model in listing.enrolment}
    tested = {
        speaker: {groups[one.utterance] for one in listing.trials if (one.model, one.key) == (speaker, "target")}
        for speaker in sessions
    }
    assert len(enrolled["ann"]) == 1 and tested["ann"] == set("abc") - enrolled["ann"]
    assert tested["bob"] == enrolled["bob"] == {"d"}


@pytest.mark.parametrize("seed", range(5))
def test_trials_say_the_truth_and_test_no_enrolment_clip(seed):
    listing = join(Listing(()), split(random_table(seed)), {})
    check_listing(listing)
    clips = {one.name: one for one in listing.utterances}
    assert {trial.key for trial in listing.trials} == {"target", "nontarget", "spoof"}
    assert len(set(listing.trials)) == len(listing.trials)
    for trial in listing.trials:
        clip = clips[trial.utterance]
        assert clip.speaker and not clip.is_enrolment
        assert (clip.speaker == trial.model) == (trial.key != "nontarget")


@pytest.mark.parametrize("prefix", "abcde")
def test_train_keeps_most_pages_and_its_largest(prefix):
    sizes = enumerate((100, 20, 20, 20, 20, 20, 20))
    table = [recording(f"{page} {i}", i % 2 == 0, group=f"{prefix}{page}") for page, size in sizes for i in range(size)]
    placed = split(table, first_good_seed(Units(table, {}), SHARES, alone=False))
    assert placed[0].split == "train" and len({one.group for one in placed if one.split == "train"}) >= 3
