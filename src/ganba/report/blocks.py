"""The pieces that a section is made of. All their text is plain: each output escapes it in its own way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"
    text: str


@dataclass(frozen=True)
class Caution:
    kind: ClassVar[str] = "caution"
    text: str


@dataclass(frozen=True)
class Table:
    """The first `keys` columns say what a row is, and the rest hold numbers."""

    kind: ClassVar[str] = "table"
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: int
    note: str = ""


@dataclass(frozen=True)
class Picture:
    """`name` is the stem of its file."""

    kind: ClassVar[str] = "picture"
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Claim:
    kind: ClassVar[str] = "claim"
    statement: str
    verdict: str
    reasons: Sequence[str]


@dataclass(frozen=True)
class Sound:
    kind: ClassVar[str] = "sound"
    caption: str
    flac: bytes


Block = Paragraph | Caution | Table | Picture | Claim | Sound
Blocks = Iterator[Block]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def blocks_of(sections: Iterable[Section]) -> list[Block]:
    return [block for section in sections for block in section.blocks]
