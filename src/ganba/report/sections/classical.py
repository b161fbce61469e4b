"""The classical countermeasures paper's tables, and its studies of fusion, gender and silence."""

from collections.abc import Sequence

from ganba.evaluation.results import NONE
from ganba.report import names, published
from ganba.report.blocks import Blocks, Paragraph, Table
from ganba.report.cells import MISSING, PAD, PUBLISHED, cell, outcome_table
from ganba.report.evidence import UNATTACKED, Evidence
from ganba.report.outcomes import Outcome

_TITLES = {
    "svm": "Classical Table 1. SVM on the first 50 frames",
    "gmm": "Classical Table 2. A pair of GMMs",
    "svmstats": "SVM on statistics of the whole utterance",
    "adaboost": "AdaBoost over SVMs",
}
_SPLITS = ("train", "dev", "eval")


def classifiers(evidence: Evidence) -> Blocks:
    classical = evidence.params.classical
    if classical.pads:
        yield Paragraph(
            "Accuracy counts a score of 0 or more as bona fide. It flatters a detector when most clips are spoofs, so "
            "each table ends with the accuracy of always guessing the larger class."
        )
    for classifier, title in _TITLES.items():
        found = (evidence.outcomes.first(UNATTACKED, pad=f"{feature}-{classifier}") for feature in classical.features)
        if outcomes := [outcome for outcome in found if outcome]:
            yield _classifier_table(title, outcomes, evidence.is_official and evidence.params.scenario == "LA")


def fusion(evidence: Evidence) -> Blocks:
    if fused := evidence.outcomes.where("fusion"):
        yield outcome_table(
            "Fusion, beside the best single PAD on dev (EERs in %)",
            [min(_undefended(evidence), key=lambda outcome: outcome.mean("eer_pad_dev")), *fused],
            [PAD],
            ["eer_pad_dev", "eer_pad", "eer_pad_seen", "eer_pad_unseen", "min_tdcf_2019"],
            "Names with + join features in one classifier. fusion-classical weighs the classical PADs' scores, and "
            "fusion-all the neural ones' too. The weights are fitted on dev, so their dev EER is optimistic.",
        )


def gender(evidence: Evidence) -> Blocks:
    outcomes = [*_undefended(evidence), *evidence.outcomes.where("gender")]
    if any(outcome.measure("eer_pad_female") or outcome.measure("eer_pad_male") for outcome in outcomes):
        yield outcome_table(
            "PAD EER by the speaker's gender (%)",
            sorted(outcomes, key=lambda outcome: outcome.labels.pad),
            [PAD],
            ["eer_pad", "eer_pad_female", "eer_pad_male"],
            "A name that ends in by-gender has a model for each gender." if evidence.outcomes.where("gender") else "",
        )


def silence(evidence: Evidence) -> Blocks:
    rows = []
    for trimmed in evidence.outcomes.where("silence", attack="trim-silence"):
        same = {name: getattr(trimmed.labels, name) for name in ("pad", "asv", "defence", "defence_setting")}
        whole = evidence.outcomes.first(UNATTACKED, **same)
        rows.append([names.detector_of(trimmed.labels), cell(whole, "eer_pad"), cell(trimmed, "eer_pad")])
    if baseline := evidence.outcomes.first("silence", attack=NONE):
        rows.append([baseline.labels.pad, cell(baseline, "eer_pad"), MISSING])
    yield Table(
        "PAD EER with and without leading and trailing silence (%)",
        ["PAD", "As recorded", "Trimmed"],
        rows,
        1,
        "A PAD that suffers from trimming has learnt from the silence. silence-only never hears the speech: far below "
        "50 %, it shows that the corpus has a shortcut.",
    )


def _undefended(evidence: Evidence) -> list[Outcome]:
    return list(evidence.outcomes.where(UNATTACKED, asv=evidence.params.back_ends[0], defence=NONE))


def _classifier_table(title: str, outcomes: Sequence[Outcome], with_published: bool) -> Table:
    costs = ["min_tdcf_2019", "min_tdcf_2021"]
    rows, note = [], ""
    for outcome in outcomes:
        feature = outcome.labels.pad.split("-")[0].upper()
        ours = [f"{cell(outcome, f'accuracy_{split}')} / {cell(outcome, f'eer_pad_{split}')}" for split in _SPLITS]
        rows.append([feature, *ours, *(cell(outcome, cost) for cost in costs)])
        if with_published and (theirs := published.CLASSICAL.get(outcome.labels.pad)):
            pairs = ["{} / {}".format(*theirs[split]) if split in theirs else MISSING for split in _SPLITS]
            rows.append([f"{feature} {PUBLISHED}", *pairs, *[MISSING] * len(costs)])
            note = "The paper does not name its scenario. Its figures are taken to be for LA."
    majority = [f"{cell(outcomes[0], f'majority_{split}')} / {MISSING}" for split in _SPLITS]
    rows.append(["Majority class", *majority, *[MISSING] * len(costs)])
    header = ["Features", *map(str.capitalize, _SPLITS), *(names.HEADINGS[cost] for cost in costs)]
    return Table(f"{title} (accuracy / EER, in %)", header, rows, 1, note)
