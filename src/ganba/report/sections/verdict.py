"""What a reader wants first: the exported model against the gate, and what hardening changed."""

from collections.abc import Iterator

from ganba.evaluation.results import FULL_AUDIT, NONE
from ganba.pipeline.limits import STANDING_KEY, standings, worst_attack
from ganba.report import names
from ganba.report.blocks import Blocks, Paragraph, Table
from ganba.report.evidence import UNATTACKED, Evidence
from ganba.report.outcomes import Outcome


def verdict(evidence: Evidence) -> Blocks:
    about, lines = evidence.shipped, list(standings(evidence.shipped, evidence.params.gate))
    yield Paragraph(
        f"The exported model is {names.system(about['pad'])}, hardened by {names.defence(about['defence'])}, in front "
        f"of a speaker verifier with {names.system(about['asv'])}."
    )
    yield from map(Paragraph, _effects(evidence))
    if not lines:
        return
    counts = next(iter(about[STANDING_KEY].values()))
    audit = "full" if about["audit"] == FULL_AUDIT else "quick"
    yield Table(
        "The exported model against the promotion gate, on the dev split (%)",
        ["Limit", "Band", "Verdict", "Model", "At most"],
        [[one.what, one.band, one.verdict, f"{one.rate:.1f}", f"{one.limit:g}"] for one in lines],
        3,
        f"The worst attack is from the {audit} audit, of {counts['worst']['spoofs']:,.0f} spoofs. The other rows rest "
        "on every dev trial.",
    )
    yield Paragraph(f"The attack that did it most harm is {worst_attack(about)}.")
    if over := sum(one.rate > one.limit for one in lines):
        yield Paragraph(
            f"It does not pass the gate: it is over {over} of these {len(lines)} limits. Next: `ganba audit` shows "
            "each attack. More speakers and more asv.steps reject fewer users; more robust.steps accept fewer spoofs."
        )
    else:
        rest = "" if audit == "full" else ", whose full audit is stronger and may still refuse it"
        yield Paragraph(f"It is within every limit of the gate. Next: `ganba promote`{rest}.")


def _effects(evidence: Evidence) -> Iterator[str]:
    for defence, opening in ((NONE, "Before hardening"), (evidence.shipped["defence"], "After hardening")):
        if plain := evidence.main(UNATTACKED, defence=defence):
            text = f"{opening}, the system rejects {plain.mean('miss_tandem'):.0f} % of genuine users. "
            text += f"It accepts {_accepts(plain)} as they are."
            if attacked := evidence.worst_case(defence):
                text += f" From an attacker who has its weights, it accepts {_accepts(attacked)}"
                text += f", in a sample of {attacked.mean('spoofs'):,.0f}."
            yield text


def _accepts(outcome: Outcome) -> str:
    known, unknown = (outcome.measure(f"false_accept_tandem_{kind}") for kind in ("seen", "unseen"))
    if known and unknown:
        return f"{known.mean:.0f} % of eval spoofs of known methods and {unknown.mean:.0f} % of unknown ones"
    return f"{outcome.mean('false_accept_tandem'):.0f} % of eval spoofs"
