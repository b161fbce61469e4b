"""The GANBA paper's Figures 4 to 7: attacks on the undefended system."""

from ganba.evaluation.results import NONE
from ganba.report import names
from ganba.report.blocks import Blocks, Picture, Table
from ganba.report.cells import ATTACK, STUDENT, number, outcome_table
from ganba.report.charts import bar_chart, spectrogram_chart, sweep_chart
from ganba.report.evidence import BLACK_BOX, UNATTACKED, WHITE_BOX, Evidence
from ganba.report.outcomes import Measure

ATTACK_FIGURES = (
    *("eer_pad", "eer_joint", "min_tdcf_2019", "false_accept_tandem"),
    *("asv_accepts_spoofs", "asv_accepts_originals", "speaker_cosine", "perturbation_rms"),
)
ATTACK_NOTE = " ".join(f"{names.attack(name)}: {names.EXPLANATIONS[name]}" for name in ("fgsm", "pgd", "ganba")) + (
    " ε and the perturbation are in units of natural log power. The speaker cosine compares a clip's x-vectors before "
    "and after the attack: near 0, the attack has erased the speaker."
)
_PLOTTED = ("eer_joint", "eer_pad")
_STUDENT_FIGURES = ("queries", "agreement", "agreement_on_accepts", "agreement_on_rejects")


def white_box(evidence: Evidence) -> Blocks:
    attacks, plain = evidence.params.attacks, evidence.main(UNATTACKED)
    if not attacks:
        return
    curves = {names.attack(attack): evidence.sweep(attack) for attack in attacks if attack != "ganba"}
    levels = {names.attack(flat.labels.attack): flat for flat in (*evidence.sweep("ganba"), plain) if flat}
    yield Picture(
        "figure-4-white-box",
        "Figure 4. The undefended system under attacks that know its weights. Higher means a stronger attack. Bands "
        "are 95 % bootstrap intervals. GANBA has no ε.",
        sweep_chart([("", figure, curves) for figure in _PLOTTED], levels),
    )
    undefended = evidence.outcomes.where(WHITE_BOX, defence=NONE)
    yield outcome_table(
        "White-box attacks on the undefended system (rates in %)",
        [plain, *(outcome for attack in attacks for outcome in undefended.where(attack=attack))],
        [ATTACK],
        ATTACK_FIGURES,
        f"{ATTACK_NOTE} Rows marked searched use the search's winners, and are not in the figure.",
    )


def black_box(evidence: Evidence) -> Blocks:
    params, plain = evidence.params, evidence.main(UNATTACKED)
    students, undefended = params.black_box.students, evidence.outcomes.where(BLACK_BOX, defence=NONE)
    if undefended:
        label = 6 if params.scenario == "LA" else 5
        series = {names.attack(attack): list(undefended.where(attack=attack)) for attack in params.attacks}
        yield Picture(
            f"figure-{label}-black-box",
            f"Figure {label}. The undefended system under attacks made on students, which saw only its accepts and "
            "rejects. Whiskers are 95 % bootstrap intervals. The paper's Figure 5 is for PA, and its Figure 6 for LA.",
            bar_chart([names.system(student) for student in students], series, _PLOTTED, plain),
        )
    yield outcome_table(
        "Black-box attacks on the undefended system (rates in %)", undefended, [STUDENT, ATTACK], ATTACK_FIGURES
    )
    yield Table(
        "Queries to the system, and each student's agreement with it (%)",
        ["Student", *(names.HEADINGS[name] for name in _STUDENT_FIGURES)],
        [
            [
                names.system(student),
                *(number(Measure.of(s.get(name) for s in seeds), name) for name in _STUDENT_FIGURES),
            ]
            for student, seeds in evidence.students.items()
        ],
        1,
        "Agreement is on the dev trials. Most of those are rejections, so each answer has its own rate too.",
    )


def spectrograms(evidence: Evidence) -> Blocks:
    if examples := evidence.examples:
        attacked = {names.attack(attack): examples[attack] for attack in evidence.params.attacks}
        yield Picture(
            "figure-7-spectrograms",
            "Figure 7. One eval spoof before and after each white-box attack, and bona fide speech of the same "
            "speaker. Colour is natural log power. Each perturbation has its own scale.",
            spectrogram_chart(examples["bonafide"], examples["spoof"], attacked),
        )
