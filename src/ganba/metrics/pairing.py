"""Whether a countermeasure's scores and an ASV's are of the same spoofs, as t-DCF assumes."""

from ganba.errors import InputError
from ganba.metrics.cells import NO_ATTACK, Key, as_key
from ganba.metrics.protocol import UNKNOWN_ATTACK
from ganba.metrics.reading import LabelledScores

_NAMED = 20


def check_pairing(countermeasure: LabelledScores, asv: LabelledScores) -> list[str]:
    """Refuse ASV scores that lack the countermeasure's attacks. Return warnings about weaker signs of a mismatch."""
    ours, theirs = _attacks(countermeasure), _attacks(asv)
    if theirs and ours - theirs:
        raise InputError(
            f"The attacks do not match: {countermeasure.path} has {_listed(ours)}, but {asv.path} has "
            f"{_listed(theirs)}. t-DCF needs the ASV scores of the same scenario and split."
        )
    advice = "t-DCF holds only for ASV scores of the same scenario and split."
    if ours and theirs - ours:
        return [f"{asv.path} also has {_listed(theirs - ours)}, which {countermeasure.path} lacks. {advice}"]
    # Names cannot tell PA's dev from its eval, and some files have none.
    scored, verified = (int((trials.keys == Key.SPOOF).sum()) for trials in (countermeasure, asv))
    if scored != verified:
        return [f"{countermeasure.path} has {scored:,} spoof trials, but {asv.path} has {verified:,}. {advice}"]
    return []


def _attacks(trials: LabelledScores) -> set[str]:
    names = set() if trials.attacks is None else set(trials.attacks[trials.keys == Key.SPOOF].tolist())
    return {name.upper() for name in names - {"", NO_ATTACK, UNKNOWN_ATTACK} if as_key(name) is None}


def _listed(attacks: set[str]) -> str:
    return ", ".join(sorted(attacks)[:_NAMED]) + (" and more" if len(attacks) > _NAMED else "")
