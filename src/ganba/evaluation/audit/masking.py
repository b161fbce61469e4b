"""Signs that a PAD only hides its gradients, so that the white-box figures flatter it."""

from collections.abc import Sequence

from ganba.evaluation.audit.plan import WITHOUT_GRADIENTS
from ganba.evaluation.results import REFERENCE_BUDGET, UNBOUNDED, Result

MASKING_PROBES = (f"waveform-pgd={REFERENCE_BUDGET:g}", UNBOUNDED, *WITHOUT_GRADIENTS)
# Points of false accepts that chance on a few clips can explain.
TOLERANCE = 5.0
UNBOUNDED_SUCCESS = 90.0


def is_masked(results: Sequence[Result]) -> bool | None:
    """None if the audit found no sign, but lacked a probe that could have given one."""
    if masking_signs(results):
        return True
    return False if {name.partition("=")[0] for name in MASKING_PROBES} <= set(_false_accepts(results)) else None


def _false_accepts(results: Sequence[Result]) -> dict[str, float]:
    return {
        result.labels.attack: result.figures["false_accept_pad"]
        for result in results
        if result.labels.epsilon == REFERENCE_BUDGET or result.labels.attack == UNBOUNDED
    }


def masking_signs(results: Sequence[Result]) -> list[str]:
    rates = _false_accepts(results)
    white_box = rates.get("waveform-pgd", 100)
    signs = [
        f"The {name} attack passes {rates[name]:.1f} % of spoofs, and white-box PGD only {white_box:.1f} %."
        for name in WITHOUT_GRADIENTS
        if rates.get(name, 0) > white_box + TOLERANCE
    ]
    if rates.get(UNBOUNDED, 100) < UNBOUNDED_SUCCESS:
        signs.append(f"An unbounded attack passes only {rates['unbounded']:.1f} % of spoofs.")
    return signs
