"""The user's labelled recordings, and the shortcuts in them."""

from ganba.corpus.labelled.summary import Summary
from ganba.report.blocks import Blocks, Table
from ganba.report.evidence import Evidence


def labelled(evidence: Evidence) -> Blocks:
    if not (data := evidence.labelled):
        return
    yield Table(
        "Labelled recordings",
        ["Source", "Split", "Bona fide", "Spoofs", "Named methods", "Named speakers"],
        [
            [part.source, part.split, *(f"{n:,}" for n in (part.bonafide, part.spoofs, part.methods, part.speakers))]
            for part in data.parts
        ],
        2,
        "The PAD's figures count every clip of a split. The ASV's and the tandem's count only speaker trials, which "
        "clips without an enrolled speaker are not in.",
    )
    yield Table(
        "Shortcuts in the labelled train clips (EER in %)",
        ["Cue", "Verdict", "As recorded", "As trained on"],
        [[cue, _verdict(data, cue), f"{data.before[cue]:.1f}", f"{data.after[cue]:.1f}"] for cue in data.before],
        2,
        f"The cross-validated EER of a classifier given only that cue. 50 is chance, and below {data.bound:.0f} "
        "is a shortcut. Dev and eval clips stay as they were recorded.",
    )


def _verdict(data: Summary, cue: str) -> str:
    return "remains" if data.after[cue] < data.bound else "removed" if data.before[cue] < data.bound else "none found"
