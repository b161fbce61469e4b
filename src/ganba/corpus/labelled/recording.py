"""One labelled recording, as its table or folder describes it."""

from dataclasses import dataclass
from pathlib import Path

from ganba.corpus.headed import composed
from ganba.corpus.listing import Gender


@dataclass(frozen=True, slots=True)
class Recording:
    """What is not known is empty. The clips of a `group`, such as a web page or a session, share a split."""

    name: str
    path: Path
    is_bonafide: bool
    speaker: str = ""
    gender: Gender = ""
    method: str = ""
    group: str = ""
    split: str = ""
    source: str = ""


def identity(name: str) -> str:
    """Names that differ only in case are taken for one, since the other mistake would leak between splits."""
    return composed(name).casefold()
