"""Each band has its own calibration and thresholds. Aligned, their scores can all be compared with one pair."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Alignment:
    """Moves the raw scores of telephone audio, in NumPy or torch. By default it moves nothing."""

    pad_scale: float = 1.0
    pad_offset: float = 0.0
    asv_offset: float = 0.0

    def pad(self, scores: Any, is_telephone: Any) -> Any:
        return scores + is_telephone * (scores * (self.pad_scale - 1) + self.pad_offset)

    def asv(self, scores: Any, is_telephone: Any) -> Any:
        return scores + is_telephone * self.asv_offset
