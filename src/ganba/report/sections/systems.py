"""The GANBA paper's Table 1: every PAD with every back end, unattacked."""

from ganba.evaluation.results import NONE, Labels
from ganba.report import names, published
from ganba.report.blocks import Blocks, Table
from ganba.report.cells import ASV, PAD, number, outcome_table
from ganba.report.data_files import MAIN_FIGURES
from ganba.report.evidence import UNATTACKED, Evidence
from ganba.report.outcomes import Measure

_ASV_TRIALS = {"dev_eer": "Dev split", "voxceleb_eer": "VoxCeleb1 test list"}


def systems(evidence: Evidence) -> Blocks:
    params, undefended = evidence.params, evidence.outcomes.where(UNATTACKED, defence=NONE)

    def theirs(labels: Labels) -> published.Published:
        return published.table_1(params.scenario, labels.pad, labels.asv)

    yield outcome_table(
        "Table 1. Voice biometric systems without an attack (EERs in %)",
        [undefended.first(pad=pad, asv=asv) for pad in params.pads for asv in params.back_ends],
        [PAD, ASV],
        MAIN_FIGURES,
        "The ASV EER sets targets against impostors. With spoofs, and in the joint EER, spoofs are pooled with the "
        "impostors. The joint score is the ASV's, or −∞ when either system rejects at its dev EER threshold.",
        theirs if evidence.is_official else None,
    )
    if evidence.is_official:
        detectors = evidence.outcomes.where(UNATTACKED, asv=params.back_ends[0])
        yield outcome_table(
            "min t-DCF with our ASV and with the organisers'",
            [outcome for outcome in detectors if outcome.measure("min_tdcf_2019_organisers")],
            [PAD],
            ["min_tdcf_2019", "min_tdcf_2019_organisers", "min_tdcf_2021", "min_tdcf_2021_organisers"],
            "Only the figures with the organisers' ASV scores compare with the challenge's results.",
        )
    rows = []
    for prefix, trials in _ASV_TRIALS.items():
        eers = [Measure.of(seed.get(f"{prefix}_{asv}") for seed in evidence.asv) for asv in params.back_ends]
        rows += [[trials, *map(number, eers)]] if any(eers) else []
    yield Table("The ASV's EER on other trials (%)", ["Trials", *map(names.system, params.back_ends)], rows, 1)
