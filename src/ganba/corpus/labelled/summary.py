"""What the labelled data was, for the report and the model card. It names no folder, speaker or recording."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ganba.corpus.labelled.recording import Recording, identity
from ganba.corpus.listing import SPLITS

SUMMARY_FILE = "labelled.json"


@dataclass(frozen=True)
class Part:
    """One split of one source. `loose` clips have neither a speaker nor a group."""

    source: str
    split: str
    bonafide: int
    spoofs: int
    methods: int
    speakers: int
    loose: int


@dataclass(frozen=True)
class Summary:
    """`before` and `after` have each cue's EER, as recorded and as trained on. Below `bound` it is a shortcut."""

    parts: list[Part]
    copies: int
    before: dict[str, float]
    after: dict[str, float]
    bound: float

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Summary":
        return cls(**{**stored, "parts": [Part(**part) for part in stored["parts"]]})

    def sentence(self) -> str:
        sources = ", ".join(dict.fromkeys(part.source for part in self.parts))
        bonafide, spoofs = sum(part.bonafide for part in self.parts), sum(part.spoofs for part in self.parts)
        trained = sum(part.bonafide + part.spoofs for part in self.parts if part.split == "train")
        return (
            f"The labelled data is {bonafide:,} bona fide clips and {spoofs:,} spoofs from {sources}, "
            f"of which {trained:,} are in the train split."
        )

    def cautions(self) -> Iterator[str]:
        if not self.after:
            yield "The labelled train clips are too few to measure their shortcuts."
        if left := [f"{cue} ({rate:.0f} %)" for cue, rate in self.after.items() if rate < self.bound]:
            yield (
                f"Shortcuts remain in the labelled train clips. Without the speech, these tell the classes apart (EER; "
                f"50 % is chance): {', '.join(left)}. A PAD may learn them, and do worse on other recordings."
            )
        if loose := sum(part.loose for part in self.parts if part.split != "train"):
            yield (
                f"{loose:,} labelled dev and eval clips have no speaker or source, so their voices may be in train "
                "too, and error rates on them may be too low."
            )
        if absent := [split for split in SPLITS if all(part.split != split for part in self.parts)]:
            yield f"No labelled clip is in {' or '.join(absent)}."
        if self.copies:
            yield f"{self.copies:,} labelled clip(s) were left out as exact copies of others."


def count_sources(recordings: Sequence[Recording]) -> list[Part]:
    parts = []
    for source in dict.fromkeys(one.source for one in recordings):
        for split in SPLITS:
            if own := [one for one in recordings if (one.source, one.split) == (source, split)]:
                labels = Counter(one.is_bonafide for one in own)
                methods = {one.method for one in own if one.method and not one.is_bonafide}
                speakers = {identity(one.speaker) for one in own if one.speaker}
                loose = sum(not one.group for one in own)
                parts.append(Part(source, split, labels[True], labels[False], len(methods), len(speakers), loose))
    return parts
