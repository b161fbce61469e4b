"""Tables as Markdown and for a terminal."""

import re
from collections.abc import Iterable, Sequence

from ganba.report.blocks import Caution, Claim, Section, Table

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]")


def markdown(sections: Iterable[Section]) -> str:
    """The tables, with the verdicts and cautions that they should not be quoted without."""
    parts = []
    for section in sections:
        if any(isinstance(block, Table) for block in section.blocks):
            parts.append(f"## {_escaped(section.title)}")
            for block in section.blocks:
                if isinstance(block, Table):
                    parts += [f"### {_escaped(block.title)}", _pipe_table(block), _escaped(block.note)]
                elif isinstance(block, Caution):
                    parts.append(f"> {_escaped(block.text)}")
                elif isinstance(block, Claim):
                    parts.append(f"**{_escaped(block.statement)}** " + _escaped(" ".join(_verdict(block))))
    return "\n\n".join(filter(None, parts)) + "\n"


def plain(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            text.ljust(width) if column < table.keys else text.rjust(width)
            for column, (text, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    ]
    return "\n".join([table.title, lines[0], "-" * len(lines[0]), *lines[1:]])


def _verdict(claim: Claim) -> list[str]:
    return [f"{claim.verdict.capitalize()}.", *claim.reasons]


def _pipe_table(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    rule = "|" + "---|" * table.keys + "---:|" * (len(table.header) - table.keys)
    return "\n".join([line(table.header), rule, *map(line, table.rows)])


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
