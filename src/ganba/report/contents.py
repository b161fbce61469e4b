"""The sections of the report, in order."""

from collections.abc import Callable

from ganba.report.blocks import Blocks, Section, Table
from ganba.report.evidence import Evidence
from ganba.report.sections import summary

SECTIONS: list[tuple[str, Callable[[Evidence], Blocks]]] = [
    ("Summary", summary.summary),
]


def build_sections(evidence: Evidence) -> list[Section]:
    """Tables without rows are left out, and so are sections without anything in them."""
    sections = (
        Section(title, [block for block in build(evidence) if not isinstance(block, Table) or block.rows])
        for title, build in SECTIONS
    )
    return [section for section in sections if section.blocks]
