"""The GANBA paper's three claims, each judged on this run's numbers."""

from collections.abc import Sequence

from ganba.defences import DEFENCES
from ganba.evaluation.results import NONE
from ganba.report import names, published
from ganba.report.blocks import Blocks, Claim, Paragraph
from ganba.report.cells import cell
from ganba.report.evidence import BLACK_BOX, UNATTACKED, WHITE_BOX, Evidence
from ganba.report.outcomes import Outcome
from ganba.report.verdicts import PERFECT_ATTACK, PERFECT_DEFENCE, Finding, Support, exceeds, verdict


def claims(evidence: Evidence) -> Blocks:
    yield Paragraph(
        "A comparison counts for or against a claim when the 95 % bootstrap intervals, in brackets, do not overlap. "
        "A tie counts against it, unless the measure is saturated. Mixed means that the findings disagree, that they "
        "are too close to call, or that only part of the claim was tested. A verdict holds for this corpus and these "
        "settings only."
    )
    yield beats_pgd(evidence)
    yield transfers(evidence)
    yield best_defence(evidence)


def beats_pgd(evidence: Evidence) -> Claim:
    statement, ganba = "GANBA beats PGD as an attack.", evidence.main(WHITE_BOX, "ganba")
    if not ganba or not evidence.sweep("pgd"):
        return _claim(statement, [_untested("This needs both pgd and ganba in attacks.")])
    pgd = _strongest(evidence.sweep("pgd"))
    finding = exceeds(
        "eer_joint", ("for GANBA", ganba), (f"for the best PGD, at ε = {pgd.labels.epsilon:g}", pgd), PERFECT_ATTACK
    )
    remarks = [
        f"{names.HEADINGS[figure]}{unit}: {cell(ganba, figure)} for GANBA and {cell(pgd, figure)} for that PGD."
        for figure, unit in (("eer_pad", " (%)"), ("false_accept_tandem", " (%)"), ("perturbation_rms", ""))
    ]
    if evidence.is_official:
        lead = published.WHITE_BOX_LEAD[evidence.params.scenario]
        remarks.append(f"Published: GANBA leads by {lead:.2f} points of joint EER.")
    return _claim(statement, [finding], remarks)


def transfers(evidence: Evidence) -> Claim:
    statement, plain = "GANBA transfers to a system that it can only query.", evidence.main(UNATTACKED)
    attacks = evidence.outcomes.where(BLACK_BOX, attack="ganba", defence=NONE)
    if not plain or not attacks:
        return _claim(statement, [_untested("This needs ganba in attacks, and a student in black_box.students.")])
    findings, remarks = [], []
    for attack in attacks:
        student = f"from the {names.system(attack.labels.student)} student"
        finding = exceeds("eer_joint", (student, attack), ("without an attack", plain), PERFECT_ATTACK)
        rates = [cell(outcome, "false_accept_tandem") for outcome in (attack, plain)]
        text = f"{finding.text} The system accepts {rates[0]} % of these spoofs, and {rates[1]} % of unattacked ones."
        if finding.support == Support.FOR and attack.mean("false_accept_tandem") <= plain.mean("false_accept_tandem"):
            findings.append(Finding(Support.UNCLEAR, f"{text} So the attacker gains nothing."))
        else:
            findings.append(Finding(finding.support, text))
        if pgd := evidence.main(BLACK_BOX, "pgd", student=attack.labels.student):
            remarks.append(f"PGD {student} gets {cell(pgd, 'false_accept_tandem')} % accepted.")
    return _claim(statement, findings, [" ".join(remarks)] if remarks else [])


def best_defence(evidence: Evidence) -> Claim:
    statement = "The PAD from GANBA is the best defence, and also helps on unattacked spoofs."
    # The paper's own Table 2 is black-box, so that version counts where there is one.
    listed = (*evidence.params.black_box.defences, *evidence.params.defences)
    defence = next((name for name in listed if DEFENCES[name].trains_generator), NONE)
    hardened, plain = evidence.main(UNATTACKED, defence=defence), evidence.main(UNATTACKED)
    if defence == NONE or not hardened or not plain:
        return _claim(statement, [_untested("This needs ganba in defences, or ganba-black-box in black_box.defences.")])
    helps = exceeds(
        "eer_joint",
        ("undefended", plain),
        (f"for the {names.defence(defence)}, both unattacked", hardened),
        PERFECT_DEFENCE,
    )
    remarks = [
        f"PAD EER (%), unattacked: {cell(plain, 'eer_pad')} undefended and {cell(hardened, 'eer_pad')} hardened."
    ]
    if adaptive := [outcome for outcome in evidence.outcomes.where(WHITE_BOX) if outcome.labels.defence != NONE]:
        worst = max(adaptive, key=lambda outcome: outcome.mean("eer_pad"))
        remarks.append(
            f"The claim is about transferred attacks. Attacked white-box ({names.attack_of(worst.labels)}), the "
            f"{names.defence(worst.labels.defence)} has a PAD EER of {cell(worst, 'eer_pad')} %."
        )
    return _claim(statement, [_against_rivals(evidence, defence), helps], remarks)


def _against_rivals(evidence: Evidence, defence: str) -> Finding:
    """Each defence is judged by the transferred attack that does it the most harm."""
    own, others = evidence.transferred(defence), evidence.params.black_box.defences
    rivals = [evidence.transferred(other) for other in others if not DEFENCES[other].trains_generator]
    if not own or not rivals:
        return _untested("Whether it is the best was not tested: that needs an adv- entry in black_box.defences.")
    rival = min(map(_strongest, rivals), key=lambda outcome: outcome.mean("eer_joint"))
    return exceeds(
        "eer_joint",
        (f"for the best adversarial training ({names.defence_of(rival.labels)})", rival),
        (f"for the {names.defence(defence)}, each under its worst transferred attack", _strongest(own)),
        PERFECT_DEFENCE,
    )


def _strongest(attacks: Sequence[Outcome]) -> Outcome:
    return max(attacks, key=lambda outcome: (outcome.mean("eer_joint"), outcome.mean("eer_pad")))


def _untested(reason: str) -> Finding:
    return Finding(Support.UNTESTED, reason)


def _claim(statement: str, findings: Sequence[Finding], remarks: Sequence[str] = ()) -> Claim:
    return Claim(statement, verdict(findings), [*(finding.text for finding in findings), *remarks])
