"""Tables as Markdown and for a terminal."""

from collections.abc import Iterable, Sequence
from textwrap import fill

from ganba.markup import markdown_text
from ganba.report.blocks import Block, Caution, Claim, Paragraph, Section, Table


def markdown(sections: Iterable[Section]) -> str:
    """The tables, with the verdicts and cautions that they should not be quoted without."""
    parts = []
    for section in sections:
        if any(isinstance(block, Table) for block in section.blocks):
            parts.append(f"## {markdown_text(section.title)}")
            for block in section.blocks:
                if isinstance(block, Table):
                    parts += [f"### {markdown_text(block.title)}", _pipe_table(block), markdown_text(block.note)]
                elif isinstance(block, Caution):
                    parts.append(f"> {markdown_text(block.text)}")
                elif isinstance(block, Claim):
                    parts.append(f"**{markdown_text(block.statement)}** " + markdown_text(" ".join(_verdict(block))))
    return "\n\n".join(filter(None, parts)) + "\n"


def plain(blocks: Iterable[Block]) -> str:
    """The tables and the text."""
    shown = (block for block in blocks if isinstance(block, Table | Paragraph | Caution))
    return "\n".join(f"\n{_plain_table(one)}\n" if isinstance(one, Table) else fill(one.text, 110) for one in shown)


def _plain_table(table: Table) -> str:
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
        return f"| {' | '.join(map(markdown_text, cells))} |"

    rule = "|" + "---|" * table.keys + "---:|" * (len(table.header) - table.keys)
    return "\n".join([line(table.header), rule, *map(line, table.rows)])
