"""What a division into splits must offer the pipeline, and the first seed that gives one."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ganba.corpus.labelled.joining import FEWEST_ENROLLED
from ganba.corpus.labelled.recording import Recording, identity
from ganba.corpus.labelled.splits import Shares, Units
from ganba.corpus.listing import SPLITS

SEEDS_TRIED = 100
# Bounds the search on a large set, which has its speakers in every split under nearly any seed.
CLIPS_TRIED = 2_000_000
FEWEST_TRAINING_SPEAKERS = 3
# Of the clips, and of the speakers or sources: variety is what train cannot spare.
LEAST_OF_SHARE, MOST_OF_SHARE = 0.5, 1.75


def missing_classes(recordings: Sequence[Recording], splits: Sequence[str] = SPLITS) -> Iterator[str]:
    present = {(one.split, one.is_bonafide) for one in recordings}
    for split in splits:
        for is_bonafide, word in ((True, "bona fide clips"), (False, "spoofs")):
            if (split, is_bonafide) not in present:
                yield f"{split} has no {word}"


def missing_for_a_tandem(recordings: Sequence[Recording]) -> Iterator[str]:
    """Why these recordings could not train and test a PAD and an ASV by themselves."""
    for split in SPLITS:
        spoken = [one for one in recordings if one.split == split and one.speaker]
        counts = Counter(identity(one.speaker) for one in spoken if one.is_bonafide)
        clips, fewest = (1, FEWEST_TRAINING_SPEAKERS) if split == "train" else (2, FEWEST_ENROLLED)
        usable = {speaker for speaker, count in counts.items() if count >= clips}
        if len(usable) < fewest:
            yield f"{split} has {len(usable)} of the {fewest} speakers it needs with {clips} or more bona fide clips"
        elif not any(identity(one.speaker) in usable for one in spoken if not one.is_bonafide):
            yield f"{split} has no spoof of a speaker with enough bona fide clips"


def _far_from_shares(counts: Counter[str], shares: Shares) -> int:
    wanted = {"dev": shares.dev * counts.total(), "eval": shares.eval * counts.total()}
    return sum(
        not LEAST_OF_SHARE * size <= counts[split] <= MOST_OF_SHARE * size for split, size in wanted.items() if size
    )


def first_good_seed(units: Units, shares: Shares, alone: bool) -> int:
    """A few speakers or groups may all fall in one split. Failing a seed without faults, the one with the mildest."""
    wanted = [split for split, share in zip(SPLITS, (1, shares.dev, shares.eval), strict=True) if share]
    labels = {one.is_bonafide for one in units.recordings}
    unavoidable = 2 - len(labels)
    ranks = []
    for seed in range(max(1, min(SEEDS_TRIED, CLIPS_TRIED // len(units.recordings)))):
        placed = units.split(seed, shares)
        sizes = Counter(one.split for one in placed)
        faults = (
            len(list(missing_for_a_tandem(placed))) if alone else 0,
            *(len(list(missing_classes(placed, [split]))) - unavoidable for split in wanted),
            sizes["train"] < max(sizes.values()),
            _far_from_shares(sizes, shares),
            _far_from_shares(Counter({one.group or one.name: one.split for one in placed}.values()), shares),
        )
        if not any(faults):
            return seed
        ranks.append((faults, seed))
    return min(ranks)[1]
