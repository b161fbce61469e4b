"""Both papers, at tiny size, on the replay scenario."""

import json
from itertools import product

import onnxruntime
import pytest

NETWORKS = ["lcnn", "resnet34", "senet50"]
ATTACKS = ["fgsm", "pgd", "ganba"]
DEFENCES = ["adv-fgsm", "adv-pgd", "adv-ganba", "ganba-black-box", "ganba", "ganba-robust"]
CLASSICAL = [f"{f}-{c}" for f, c in product(["mfcc", "lfcc", "cqcc"], ["gmm", "svm", "svmstats", "adaboost"])]


def combinations(table, *columns):
    return set(table[list(columns)].itertuples(index=False, name=None))


def test_every_table_and_figure_has_its_rows(matrix):
    table = matrix.results().query("setting == 'paper' and defence_setting == 'paper' or defence == 'ganba'")
    plain = table.query("attack == 'none' and defence == 'none'")
    assert set(product(NETWORKS, ["plda", "bvector"])) <= combinations(plain, "pad", "asv")
    assert {*CLASSICAL, "fusion-all", "fusion-classical", "silence-only"} <= set(plain["pad"])
    assert plain["pad"].str.endswith("-by-gender").sum() == 3
    white = table.query("threat == 'white-box' and defence == 'none'").dropna(subset="epsilon")
    assert combinations(white, "attack", "epsilon") == set(product(["fgsm", "pgd"], [0.1, 1.0]))
    black = table.query("threat == 'black-box'")
    assert combinations(black.query("defence == 'none'"), "student", "attack") == set(product(NETWORKS, ATTACKS))
    assert set(product(ATTACKS, DEFENCES)) <= combinations(black.query("student == 'senet50'"), "attack", "defence")
    assert set(DEFENCES) <= set(table.query("attack == 'none'").defence)
    assert {*NETWORKS, "widecnn", *CLASSICAL} == set(table.query("attack == 'trim-silence'")["pad"])
    assert table[["eer_pad", "eer_asv", "eer_asv_spoof", "eer_joint"]].notna().all(axis=None)


def test_students_report_every_query(matrix):
    manifest = (matrix.root / "data/corpus/manifest.csv").read_text().splitlines()
    train = [line for line in manifest if ",train," in line and "piper" not in line]
    # One per clip with a speaker, three impostor claims per bona fide one (half), and 2 clips in each of 3 steps.
    for student in NETWORKS:
        figures = json.loads((matrix.root / f"models/seed-0/students/{student}/figures.json").read_text())
        assert figures["queries"] == len(train) + 3 * len(train) // 2 + 2 * 3
        assert 0 < figures["agreement"] <= 100


def test_the_attacker_and_step_2_have_their_own_speaker_networks(matrix):
    folders = ["asv", "students/lcnn", "defences/ganba"]
    assert len({(matrix.root / "models/seed-0" / name / "asv.safetensors").read_bytes() for name in folders}) == 3


def test_the_pipelines_score_files_give_its_figures_through_the_scorer(matrix):
    scores = "results/seed-0/unattacked/cqcc-gmm_plda"
    answer = json.loads(
        matrix.run("ganba", "metrics", f"{scores}.cm.txt", "--asv-scores", f"{scores}.asv.txt", "--json").stdout
    )
    row = matrix.results().query("pad == 'cqcc-gmm' and attack == 'none'").iloc[0]
    assert (answer["eer"], answer["min_tdcf_2021"]) == pytest.approx((row.eer_pad, row.min_tdcf_2021), abs=1e-3)
    session = onnxruntime.InferenceSession(matrix.root / "models/seed-0/pads/cqcc-gmm/gmm.onnx")
    assert session.get_inputs()[0].shape[2] == 60


def test_every_pad_is_scored_on_another_corpus(matrix, real_data):
    sample = real_data / "asvspoof2019" / "sample"
    lines = matrix.run("ganba", "evaluate", sample / "PA.cm.txt", sample / "flac", "--json").stdout.splitlines()
    rows = [json.loads(line) for line in lines]
    assert {row["pad"] for row in rows} == {*NETWORKS, "widecnn", *CLASSICAL}
    assert {row["defence"] for row in rows} == {"none", *DEFENCES}
    assert len(next(matrix.root.glob("audits/corpus-PA.cm-*/lcnn_plda.cm.txt")).read_text().splitlines()) == 23


def test_a_change_to_one_defence_retrains_and_audits_no_other(matrix, tmp_path):
    workspace = matrix.copy(tmp_path / "copy")
    before = {run.info.run_id for run in workspace.runs()}
    workspace.set(robust={"steps": 5})
    workspace.run("dvc", "repro", "audit")
    new = {run.info.run_name for run in workspace.runs() if run.info.run_id not in before}
    assert new == {"harden_ganba-robust", *(f"audit_{s}_ganba-robust_widecnn_plda" for s in ("dev", "eval"))}
    assert len(list(workspace.root.glob("results/seed-0/audit/*/results.json"))) == 2 * (1 + len(DEFENCES))
