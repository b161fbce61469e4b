"""More about the same systems: deployed error rates, DET curves, spoofing methods and intervals."""

import numpy as np

from ganba.evaluation.results import NONE, PAPER
from ganba.metrics.curves import ErrorCurve
from ganba.metrics.det import det_figure
from ganba.report import names
from ganba.report.blocks import Blocks, Picture, Table
from ganba.report.cells import ATTACK, DEFENCE, cell, number, outcome_table
from ganba.report.evidence import BLACK_BOX, UNATTACKED, Evidence
from ganba.report.outcomes import Measure, Outcome
from ganba.report.verdicts import with_interval


def deployed(evidence: Evidence) -> Blocks:
    yield outcome_table(
        "Error rates at the deployed thresholds (%)",
        [*evidence.headline, *(evidence.main(UNATTACKED, defence=name) for name in _other_defences(evidence))],
        [DEFENCE, ATTACK],
        ["miss_pad", "false_accept_pad", "miss_tandem", "false_accept_impostor", "false_accept_tandem"],
        "An EER fits its threshold to the attack, and so understates it. These thresholds were fixed on the dev split, "
        "as a deployed system's are. The attacks are white-box.",
    )


def det_curves(evidence: Evidence) -> Blocks:
    seed = f" Seed {evidence.params.seeds[0]}." if len(evidence.params.seeds) > 1 else ""
    for name, caption, curves in (
        (
            "det-attacks",
            "The PAD before and after hardening, unattacked and under white-box attack.",
            {f"{names.defence_of(o.labels)}: {names.attack_of(o.labels)}": o for o in evidence.headline},
        ),
        (
            "det-detectors",
            "Every PAD, unattacked.",
            {names.detector_of(outcome.labels): outcome for outcome in _detectors(evidence)},
        ),
    ):
        figure = det_figure({label: _curve(outcome) for label, outcome in curves.items()})
        figure.set_figwidth(10)
        yield Picture(name, f"{caption} Nearer the lower left is better, and a dot marks the EER.{seed}", figure)


def methods(evidence: Evidence) -> Blocks:
    attacked = [outcome for outcome in evidence.headline if outcome.labels.attack != NONE]
    outcomes = [*_detectors(evidence), *attacked]
    found = sorted({method for outcome in outcomes for result in outcome.results for method in result.eer_by_method})
    groups = [name for name in ("eer_pad_seen", "eer_pad_unseen") if any(o.measure(name) for o in outcomes)]
    yield Table(
        "PAD EER for each spoofing method (%)",
        ["PAD", "Attack", *(names.HEADINGS[name] for name in groups), *found],
        [
            [names.detector_of(outcome.labels), names.attack_of(outcome.labels)]
            + [cell(outcome, name) for name in groups]
            + [number(Measure.of(result.eer_by_method.get(method) for result in outcome.results)) for method in found]
            for outcome in outcomes
        ],
        2,
        "Seen pools the methods whose names occur in the train split, and unseen the rest. The attacks are white-box.",
    )


def intervals(evidence: Evidence) -> Blocks:
    figures = ("eer_pad", "eer_asv", "eer_joint")
    outcomes = [
        *evidence.outcomes.where(UNATTACKED),
        *(outcome for outcome in evidence.headline if outcome.labels.attack != NONE),
        *evidence.outcomes.where(BLACK_BOX, defence=NONE, setting=PAPER),
    ]
    yield Table(
        "EERs with their 95 % intervals (%)",
        ["PAD", "ASV", "Attack", *(names.HEADINGS[figure] for figure in figures)],
        [
            [names.detector_of(outcome.labels), names.system(outcome.labels.asv), _attack_and_source(outcome)]
            + [with_interval(outcome, figure) for figure in figures]
            for outcome in outcomes
        ],
        3,
        "Whole speakers are resampled. With several seeds, an interval runs from the lowest bound to the highest.",
    )


def _attack_and_source(outcome: Outcome) -> str:
    labels = outcome.labels
    return names.attack_of(labels) + ("" if labels.student == NONE else f", from {names.system(labels.student)}")


def _other_defences(evidence: Evidence) -> list[str]:
    shown = {outcome.labels.defence for outcome in evidence.headline}
    return [defence for defence in evidence.params.all_defences if defence not in shown]


def _detectors(evidence: Evidence) -> list[Outcome]:
    return list(evidence.outcomes.where(UNATTACKED, asv=evidence.params.back_ends[0]))


def _curve(outcome: Outcome) -> ErrorCurve:
    return ErrorCurve(*np.transpose(outcome.results[0].det))
