"""Fabricated intervals reach one point to each side of an EER."""

import pytest

from ganba.report.evidence import collect
from ganba.report.sections.claims import beats_pgd, best_defence, transfers


@pytest.mark.parametrize(
    ("ganba", "eer_pad", "verdict", "reason"),
    [
        (50, 60, "borne out", "do not overlap"),
        (35, 60, "not borne out", "opposite order"),
        (41, 60, "mixed", "leans for"),
        (39, 60, "mixed", "leans against"),
        (40, 60, "not borne out", "tie"),
        (40, 100, "mixed", "saturates"),
        (40, 0, "not borne out", "tie"),
    ],
)
def test_ganba_must_beat_the_best_pgd_of_the_sweep(fabricate, tmp_path, ganba, eer_pad, verdict, reason):
    def figures(labels, seed):
        joint = ganba if labels.attack == "ganba" else 40 if labels.epsilon == 5 else 10
        return {"eer_joint": joint if labels.setting == "paper" else 90, "eer_pad": eer_pad}

    claim = beats_pgd(collect(fabricate(tmp_path, figures=figures)))
    assert claim.verdict == verdict
    assert reason in claim.reasons[0]


def test_seeds_that_disagree_settle_nothing(fabricate, tmp_path):
    def figures(labels, seed):
        return {"eer_joint": (90, 35)[seed] if labels.attack == "ganba" else 40}

    assert beats_pgd(collect(fabricate(tmp_path, changes=["seeds=[0,1]"], figures=figures))).verdict == "mixed"


@pytest.mark.parametrize(
    ("eers", "accepted", "verdict"),
    [((30, 30), 50, "borne out"), ((30, 0), 50, "mixed"), ((0, 0), 5, "not borne out"), ((30, 30), 1, "mixed")],
)
def test_transfer_must_work_from_every_student_and_get_spoofs_accepted(fabricate, tmp_path, eers, accepted, verdict):
    def figures(labels, seed):
        if labels.student == "none":
            return {"eer_joint": 0, "false_accept_tandem": 5}
        return {"eer_joint": eers[labels.student == "senet50"], "false_accept_tandem": accepted}

    workspace = fabricate(tmp_path, changes=["black_box.students=[lcnn,senet50]"], figures=figures)
    assert transfers(collect(workspace)).verdict == verdict


@pytest.mark.parametrize(
    ("worst", "unattacked", "verdict"),
    [(10, 5, "borne out"), (25, 5, "mixed"), (10, 15, "mixed"), (25, 15, "not borne out")],
)
def test_the_defence_must_beat_its_best_rival_and_help_unattacked(fabricate, tmp_path, worst, unattacked, verdict):
    def figures(labels, seed):
        if labels.defence == "ganba-black-box":
            return {"eer_joint": {"none": unattacked, "pgd": worst}.get(labels.attack, 2)}
        return {"eer_joint": 10 if labels.attack == "none" else 20 if labels.defence == "adv-ganba" else 40}

    assert best_defence(collect(fabricate(tmp_path, matrix=True, figures=figures))).verdict == verdict


def test_what_was_not_run_is_not_claimed(fabricate, tmp_path):
    def figures(labels, seed):
        return {"eer_joint": 5 if labels.defence == "ganba" else 30}

    evidence = collect(fabricate(tmp_path, changes=["attacks=[ganba]"], figures=figures))
    assert beats_pgd(evidence).verdict == transfers(evidence).verdict == "not tested"
    assert best_defence(evidence).verdict == "mixed"
