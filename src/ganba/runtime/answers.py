"""What a system says of a recording."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Segment:
    """Some of the speech that was judged, in seconds from the start, with its PAD score."""

    start: float
    end: float
    score: float


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """`model` is the bundle's id. `segments` are given only when they were asked for."""

    band: Literal["wide", "telephone"]
    seconds: float
    speech_seconds: float
    pad_threshold: float
    model: str
    segments: tuple[Segment, ...] | None = field(default=None, repr=False)

    def to_fields(self) -> dict[str, Any]:
        """For JSON, with the decision first."""
        fields = {name: value for name, value in asdict(self).items() if name != "segments" or value is not None}
        return {name: fields[name] for name in sorted(fields, key=Judgement.__annotations__.__contains__)}


@dataclass(frozen=True)
class PadResult(Judgement):
    score: float
    decision: Literal["bonafide", "spoof"]


@dataclass(frozen=True)
class Verification(Judgement):
    """`score` is the ASV's, or None on rejection. Where both systems reject, `rejected_by` names the PAD."""

    accepted: bool
    score: float | None
    pad_score: float
    asv_score: float
    rejected_by: Literal["pad", "asv"] | None
    asv_threshold: float
