"""The GANBA paper's Table 2, and the same question put by an attacker who knows the defence."""

from ganba.evaluation.results import NONE, PAPER, SEARCHED, Labels
from ganba.report import names, published
from ganba.report.blocks import Blocks, Caution, Paragraph
from ganba.report.cells import ATTACK, DEFENCE, outcome_table
from ganba.report.evidence import BLACK_BOX, UNATTACKED, WHITE_BOX, Evidence
from ganba.report.sections.attacks import ATTACK_FIGURES, ATTACK_NOTE

NOT_ROBUSTNESS = (
    "Transferred attacks alone do not show robustness: they were made without knowledge of the defence. An attacker "
    "who adapts to it can do far more."
)
_FIGURES = ("eer_pad", "eer_asv_spoof", "eer_joint", "min_tdcf_2019")


def transferred(evidence: Evidence) -> Blocks:
    params = evidence.params
    if not evidence.transferred(NONE):
        return

    def theirs(labels: Labels) -> published.Published:
        if labels.epsilon not in (None, 1.0):
            return {}
        return published.table_2(params.scenario, labels.pad, labels.asv, labels.student, labels.attack, labels.defence)

    yield Caution(NOT_ROBUSTNESS)
    yield outcome_table(
        f"Table 2. Defences against attacks from the {names.system(params.black_box.source)} student (EERs in %)",
        [
            outcome
            for defence in (NONE, *params.black_box.defences, *params.defences, *params.adaptive_defences)
            for outcome in (evidence.main(UNATTACKED, defence=defence), *evidence.transferred(defence))
        ],
        [DEFENCE, ATTACK],
        _FIGURES,
        "The paper's Table 2 hardens its PAD with black-box GANBA. “PAD from GANBA” here was trained against a "
        "white-box generator, with the search's α and β.",
        theirs if evidence.is_official else None,
    )
    second = evidence.outcomes.where(UNATTACKED, BLACK_BOX, setting=PAPER, defence_setting=SEARCHED)
    yield outcome_table(
        "Adversarial training with the searched ε (EERs in %)",
        [outcome for defence in params.black_box.defences for outcome in second.where(defence=defence)],
        [DEFENCE, ATTACK],
        _FIGURES,
    )


def white_box(evidence: Evidence) -> Blocks:
    params = evidence.params
    if not params.attacks or not params.defences:
        return
    yield Paragraph("Each attack here was made afresh against the hardened system, with its weights known.")
    spared = [names.defence(defence) for defence in params.all_defences if defence not in params.defences]
    yield Caution(
        NOT_ROBUSTNESS + (f" Only the audit attacks these defences white-box: {'; '.join(spared)}." if spared else "")
    )
    yield outcome_table(
        "Hardened PADs under white-box attack (rates in %)",
        [
            outcome
            for defence in params.defences
            for attack in (NONE, *params.attacks)
            for outcome in evidence.outcomes.where(UNATTACKED, WHITE_BOX, defence=defence, attack=attack)
        ],
        [DEFENCE, ATTACK],
        ATTACK_FIGURES,
        ATTACK_NOTE,
    )
