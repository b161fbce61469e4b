"""The sections of the report, in order."""

from collections.abc import Callable

from ganba.report.blocks import Blocks, Section, Table
from ganba.report.evidence import Evidence
from ganba.report.sections import (
    attacks,
    audit,
    claims,
    classical,
    defences,
    details,
    labelled,
    listening,
    search,
    summary,
    systems,
    verdict,
)

SECTIONS: list[tuple[str, Callable[[Evidence], Blocks]]] = [
    ("Verdict", verdict.verdict),
    ("Hear the attacks", listening.listening),
    ("Summary", summary.summary),
    ("Labelled data", labelled.labelled),
    ("Systems", systems.systems),
    ("White-box attacks", attacks.white_box),
    ("Black-box attacks", attacks.black_box),
    ("Spectrograms", attacks.spectrograms),
    ("Defences against transferred attacks", defences.transferred),
    ("The paper's claims", claims.claims),
    ("Defences against white-box attacks", defences.white_box),
    ("Robustness audit", audit.audit),
    ("Deployed thresholds", details.deployed),
    ("DET curves", details.det_curves),
    ("Spoofing methods", details.methods),
    ("Search", search.search),
    ("Bootstrap intervals", details.intervals),
    ("Classical countermeasures", classical.classifiers),
    ("Fusion", classical.fusion),
    ("Gender", classical.gender),
    ("Silence", classical.silence),
]


def build_sections(evidence: Evidence) -> list[Section]:
    """Tables without rows are left out, and so are sections without anything in them."""
    sections = (
        Section(title, [block for block in build(evidence) if not isinstance(block, Table) or block.rows])
        for title, build in SECTIONS
    )
    return [section for section in sections if section.blocks]
