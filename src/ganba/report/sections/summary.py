"""What was run, and what the attacks did before and after hardening."""

from collections.abc import Iterator

from ganba.evaluation.results import NONE, QUICK_AUDIT
from ganba.report import names
from ganba.report.blocks import Blocks, Caution, Paragraph, Table
from ganba.report.cells import ATTACK, DEFENCE, cell, outcome_table
from ganba.report.evidence import UNATTACKED, WHITE_BOX, Evidence
from ganba.report.sections.audit import WORST_CASE_NOTE

FULL_PGD_STEPS = 100
_SCENARIOS = {"LA": "logical access (vocoded and converted speech)", "PA": "physical access (replay)"}
_SOURCES = {
    "synthetic": "synthesised talkers, with simulated spoofs",
    "librispeech": "LibriSpeech dev-clean, with simulated spoofs",
    "speakers": "the recordings in {path}, with simulated spoofs",
    "asvspoof2019": "ASVspoof 2019, from {path}",
    "labelled": "the labelled data alone, with nothing simulated",
}


def summary(evidence: Evidence) -> Blocks:
    params = evidence.params
    corpus = _SOURCES.get(params.corpus.source, "the one in {path}").format(path=params.corpus.path)
    yield Paragraph(
        f"The corpus is {corpus}. The scenario is "
        f"{_SCENARIOS[params.scenario]}, and the profile is {params.profile}. The system under attack pairs a spoofing "
        f"detector (PAD: {names.system(params.pads[0])}) with a speaker verifier "
        f"(ASV: {params.own.asv or 'x-vectors'} and {names.system(params.back_ends[0])}), and accepts speech only "
        "when both do."
    )
    if evidence.labelled:
        yield Paragraph(evidence.labelled.sentence())
    for defence in evidence.headline_defences:
        yield from _effect(evidence, defence)
    yield from cautions(evidence)
    yield main_table(evidence)


def cautions(evidence: Evidence) -> Iterator[Caution]:
    params = evidence.params
    if params.corpus.source == "synthetic":
        yield Caution("This run shows the workflow on synthesised talkers. Its models are not for real voices.")
    elif params.profile == "demo":
        yield Caution("The demo profile only shows the workflow. Its models are not for real voices.")
    yield from map(Caution, evidence.labelled.cautions() if evidence.labelled else ())
    cuts = []
    if params.evaluation.spoofs is not None:
        cuts.append(f"each attack perturbs at most {params.evaluation.spoofs:,} of the eval spoofs")
    if params.pgd.steps < FULL_PGD_STEPS:
        cuts.append(f"PGD runs {params.pgd.steps} of the full setting's {FULL_PGD_STEPS} steps")
    if cuts and params.attacks:
        yield Caution(f"Quick attack setting: {', and '.join(cuts)}. The full attack may do more harm.")
    if evidence.outcomes.where(setting=QUICK_AUDIT):
        yield Caution("The audit ran in its quick setting. A claim of robustness needs audit.full.")
    if masked := dict.fromkeys(names.defence(notes.defence) for notes in evidence.audits if notes.masked):
        yield Caution(f"The audit's figures cannot be trusted for: {'; '.join(masked)}.")


def main_table(evidence: Evidence) -> Table:
    seeds = len(evidence.params.seeds)
    return outcome_table(
        "White-box attacks before and after hardening (rates in %)",
        evidence.headline,
        [DEFENCE, ATTACK],
        ["eer_pad", "eer_joint", "min_tdcf_2019", "false_accept_tandem"],
        "Lower is better for the defender. An equal error rate (EER) of 50 % is chance, and above that the attack has "
        "made spoofs look more genuine than real speech. The last column is at the thresholds set on the dev split. "
        "Throughout, figures are from the eval split and min t-DCF is the 2019 form, unless marked."
        + (f" {WORST_CASE_NOTE}" if evidence.audits else "")
        + (f" A ± gives the standard deviation over {seeds} seeds." if seeds > 1 else ""),
    )


def _effect(evidence: Evidence, defence: str) -> Blocks:
    plain = evidence.main(UNATTACKED, defence=defence)
    if not plain:
        return
    exported = ", the exported system" if defence == evidence.shipped["defence"] else ""
    network = "" if plain.labels.pad == evidence.params.pads[0] else f" on a {names.system(plain.labels.pad)}"
    opening = (
        "Before hardening" if defence == NONE else f"After hardening ({names.defence(defence)}{network}{exported})"
    )
    text = (
        f"{opening}, the PAD's EER is {cell(plain, 'eer_pad')} % and the system accepts "
        f"{cell(plain, 'false_accept_tandem')} % of spoofs."
    )
    attacked = [found for attack in evidence.params.attacks if (found := evidence.main(WHITE_BOX, attack, defence))]
    if attacked:
        worst = max(attacked, key=lambda outcome: (outcome.mean("false_accept_tandem"), outcome.mean("eer_pad")))
        text += (
            f" Under the strongest of the paper's attacks below ({names.attack_of(worst.labels)}), those figures are "
            f"{cell(worst, 'eer_pad')} % and {cell(worst, 'false_accept_tandem')} %."
        )
    if audited := evidence.worst_case(defence):
        text += (
            f" In the audit's worst case they are {cell(audited, 'eer_pad')} % and "
            f"{cell(audited, 'false_accept_tandem')} %."
        )
    yield Paragraph(text)
