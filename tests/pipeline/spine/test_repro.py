import json
import re

import pytest
import torch

from ganba.features.clips import Audio
from ganba.pipeline.job import start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.subjects import load_subject

COLUMNS = (
    "scenario pad asv threat attack epsilon defence eer_pad eer_asv eer_asv_spoof eer_joint min_tdcf_2019 min_tdcf_2021"
)


def test_the_outputs_are_there(finished):
    for name in (
        "reports/index.html",
        "export/pad.onnx",
        "export/asv.onnx",
        "export/tandem.onnx",
        "export/bundle.json",
    ):
        assert (finished.root / name).stat().st_size > 0
    table = finished.results()
    assert list(table.columns[:13]) == COLUMNS.split()
    for defence in ("none", "ganba"):
        assert {"none", "fgsm", "pgd", "ganba", "worst-case"} <= set(table[table.defence == defence].attack)


def test_a_second_repro_runs_nothing_and_git_sees_no_data(finished):
    assert re.findall(r"Running stage '(.*)'", finished.run("dvc", "repro").stdout) == ["check", "register"]
    assert finished.run("git", "status", "--porcelain").stdout.split() == ["??", "dvc.lock", "??", "registration/"]


def test_outputs_are_linked_into_the_cache_and_not_copied(finished):
    assert (finished.root / "data/corpus/audio/values.bin").stat().st_nlink > 1


def test_the_search_feeds_the_attacks(finished):
    winners = json.loads((finished.root / "results/seed-0/search/winners.json").read_text())
    hardening = next(run for run in finished.runs() if run.info.run_name == "harden_ganba")
    assert float(hardening.data.params["alpha"]) == winners["alpha"]
    tried = finished.results().query("attack == 'pgd' and defence == 'none'").epsilon
    assert (abs(tried - winners["epsilon"]) < 1e-3).any()
    first = json.loads((finished.root / "results/seed-0/search/ganba.study.json").read_text())["trials"][0]
    assert first["values"] == {"alpha": 10, "beta": 0.001}


def test_every_run_is_tracked_with_its_origin(finished):
    runs, commit = finished.runs(), finished.run("git", "rev-parse", "HEAD").stdout.strip()
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert {run.data.tags["mlflow.source.git.commit"] for run in runs} == {commit}
    assert len({run.data.tags["data_hash"] for run in runs}) == 1
    assert sum("mlflow.parentRunId" in run.data.tags for run in runs) == 4
    attack = next(run for run in runs if run.info.run_name == "pgd_eps1_vs_lcnn_plda")
    row = finished.results().query("attack == 'pgd' and epsilon == 1 and defence == 'none'").iloc[0]
    assert attack.data.metrics["eer_pad"] == pytest.approx(row.eer_pad, abs=1e-3)
    assert [artifact.path for artifact in finished.client().list_artifacts(attack.info.run_id)] == ["scores.png"]
    assert "not for real voices" in finished.client().get_model_version_by_alias("ganba-pad", "candidate").description


def test_the_system_with_the_best_dev_audit_is_exported(finished):
    def worst(defence):
        results = json.loads((finished.root / f"results/seed-0/audit/{defence}-dev/results.json").read_text())
        figures = results[-1]["figures"]
        return max(figures["miss_pad"], 20), figures["false_accept_pad"]

    exported = json.loads((finished.root / "export/bundle.json").read_text())["about"]["defence"]
    assert worst(exported) == min(worst("ganba"), worst("ganba-robust"))


def test_a_parameter_reaches_only_its_stages(workspace):
    workspace.set(pgd={"epsilon": 0.3})
    assert workspace.stale() == {"attack@0", "report"}


def test_a_misspelt_parameter_stops_everything_and_loses_nothing(workspace):
    workspace.set(pad={"stepz": 5, "batch_size": 10})
    assert "pad.stepz: no such parameter" in workspace.run("dvc", "repro", status=255).stderr
    assert (workspace.root / "models/seed-0/pads/lcnn/pad.safetensors").exists()


def test_dvc_shows_metrics_and_plots(workspace):
    assert "eer_pad" in workspace.run("dvc", "metrics", "show").stdout
    workspace.run("dvc", "plots", "show", "--out", "plots")
    assert "false_accept" in (workspace.root / "plots/index.html").read_text()


def test_score_reads_the_whole_asvspoof_sample(finished, real_data):
    lines = finished.run("ganba", "score", real_data / "asvspoof2019/sample/flac", "--json").stdout.splitlines()
    assert [json.loads(line)["decision"] in ("bonafide", "spoof") for line in lines] == [True] * 243


def test_a_part_of_the_full_audit_takes_every_spoof_and_gives_no_verdict_on_masking(workspace):
    done = workspace.run("ganba", "audit", "--full", "--defence", "none", "--only", "pgd=1", "--json")
    unattacked, attacked, _ = map(json.loads, done.stdout.splitlines())
    plain = workspace.results().query("pad == 'lcnn' and attack == 'none' and setting == 'paper'").iloc[0]
    assert unattacked["eer_pad"] == pytest.approx(plain.eer_pad)
    assert attacked["eer_rise"] == pytest.approx(attacked["eer_pad"] - plain.eer_pad)
    assert 0 < attacked["eer_rise_low"] <= attacked["eer_rise_high"]
    assert attacked["gradients_masked"] is None


def test_the_telephone_threshold_holds_for_callers_who_enrolled_by_telephone(workspace):
    with start_command(Workspace(workspace.root), "test") as job:
        board, point = load_subject(job, "ganba-robust").telephone
        trials, lines, verifier = job.corpus.trials("dev"), job.calls.audio, board.verifier.cpu()

        def embed(row):
            return verifier.embed(Audio(torch.tensor(lines[row] / 32768).float()[None]))[0]

        is_impostor = trials.keys == "nontarget"
        with torch.no_grad():
            enrolled = torch.stack([torch.stack([*map(embed, rows)]).mean(0) for rows in trials.enrolment])
            tested = torch.stack([*map(embed, trials.rows[is_impostor])])
            scores = verifier.compare("plda", enrolled[trials.models[is_impostor]], tested).numpy()
        margins = board.score("dev").asv_of("nontarget") - board.deployed_thresholds.asv
    assert margins == pytest.approx(scores - point.asv_threshold, abs=0.02)
    assert (margins >= 0).mean() <= 0.01
