"""Scores that seem to point the wrong way. They are pointed out, and never flipped."""

from numpy.typing import ArrayLike

from ganba.metrics.curves import eer


def inversion_warning(bonafide: ArrayLike, spoof: ArrayLike) -> str | None:
    """What to tell the user if spoofs score above bona fide speech, or None."""
    return inversion_warning_at(eer(bonafide, spoof))


def inversion_warning_at(eer_percent: float, subject: str = "The scores") -> str | None:
    if not eer_percent > 50:
        return None
    return (
        f"{subject} look inverted: their EER is {eer_percent:.1f} %. Higher must mean bona fide, or the same "
        "speaker. Unless an attack caused this, negate them."
    )
