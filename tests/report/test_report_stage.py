import json
import re
import subprocess
import sys
from base64 import b64encode

import numpy as np
import pandas as pd
import pytest

from ganba.audio.write import write_audio
from ganba.cli.results import results
from ganba.errors import InputError
from ganba.report.contents import SECTIONS
from ganba.report.evidence import collect
from ganba.stages.report import run


def stored(workspace, seed, folder, **labels):
    records = json.loads(workspace.results(seed, folder, "results.json").read_text())
    (figures,) = [record["figures"] for record in records if labels.items() <= record["labels"].items()]
    return figures


@pytest.fixture(scope="module")
def whole(fabricate, tmp_path_factory):
    workspace = fabricate(tmp_path_factory.mktemp("whole"), matrix=True, changes=["seeds=[0,3]"], audit=True)
    run(workspace)
    return workspace


def test_results_csv_holds_every_eval_result_once(whole):
    table = pd.read_csv(whole.root / "reports/results.csv")
    assert ",".join(table.columns[:17]) == (
        "scenario,pad,asv,threat,attack,epsilon,defence,eer_pad,eer_asv,eer_asv_spoof,eer_joint,min_tdcf_2019,"
        "min_tdcf_2021,student,setting,defence_setting,seed"
    )
    files = [path for path in whole.root.glob("results/**/results.json") if not path.parent.name.endswith("-dev")]
    expected = [record["figures"]["eer_joint"] for path in files for record in json.loads(path.read_text())]
    assert sorted(table.eer_joint) == pytest.approx(sorted(expected))
    assert table.setting.map({"paper": 0, "searched": 1, "audit-quick": 2}).is_monotonic_increasing
    row = table.query("seed == 3 and attack == 'pgd' and student == 'senet50' and defence == 'adv-fgsm'").squeeze()
    figures = stored(whole, 3, "black-box/senet50", attack="pgd", defence="adv-fgsm")
    assert row[list(figures)].to_dict() == pytest.approx(figures)


def test_summary_csv_pools_seeds_even_where_their_searched_budgets_differ(whole):
    rows, summary = (pd.read_csv(whole.root / "reports" / name) for name in ("results.csv", "summary.csv"))
    keys = ["pad", "asv", "threat", "attack", "epsilon", "defence", "student", "setting", "defence_setting"]
    rows.loc[rows.setting == "searched", "epsilon"] = np.nan
    expected = rows.groupby(keys, dropna=False, sort=False).eer_pad.agg(["mean", "std", "count"])
    np.testing.assert_allclose(summary[["eer_pad_mean", "eer_pad_std", "seeds"]], expected, atol=1e-6)


def test_dvc_files(whole):
    metrics = json.loads((whole.root / "reports/metrics.json").read_text())
    seeds = [stored(whole, seed, "white-box/ganba-pgd", setting="paper")["eer_pad"] for seed in (0, 3)]
    assert metrics["hardened-ganba"]["pgd"]["eer_pad"] == pytest.approx(np.mean(seeds), abs=1e-4)
    sweep = pd.read_csv(whole.root / "reports/plots/sweep.csv")
    assert list(sweep.query("attack == 'pgd'").epsilon) == [0.1, 1, 5]
    assert pd.read_csv(whole.root / "reports/plots/det.csv").system.nunique() == 12


def test_page_is_self_contained_and_complete(whole):
    page = (whole.root / "reports/index.html").read_text(encoding="utf-8")
    # This run had none, and no sounds.
    assert page.count("<h2>") == len(SECTIONS) - 2 and "Labelled data" not in page
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert page.count("<img") == len(list(whole.root.glob("reports/figures/*.png"))) == 8
    assert page.count("<table>") == (whole.root / "reports/tables.md").read_text(encoding="utf-8").count("\n### ")
    assert "ublished" not in page
    assert "organisers" not in page


def test_smallest_run_prints_its_table_again_and_needs_no_torch(fabricate, tmp_path, monkeypatch, capsys):
    workspace = fabricate(
        tmp_path,
        changes=["attacks=[]", "classical.features=[]"],
        figures=lambda labels, seed: {"eer_pad": 12.345678, "min_tdcf_2019": float("nan")},
    )
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="dvc repro"):
        results()
    script = (
        "import sys; from ganba.stages.report import Workspace, run; run(Workspace.here());"
        "sys.exit(' '.join({'torch', 'mlflow'} & set(sys.modules)) or None)"
    )
    printed = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, check=True).stdout
    results()
    assert capsys.readouterr().out == printed
    assert "12.35" in printed
    reports = workspace.root / "reports"
    assert str(reports / "index.html") in printed
    assert "NaN" not in (reports / "metrics.json").read_text()
    assert len(pd.read_csv(reports / "plots/sweep.csv")) == 1
    assert not (reports / "summary.csv").exists()
    assert "<h2>White-box attacks" not in (reports / "index.html").read_text(encoding="utf-8")


def test_stale_folders_are_not_read(fabricate, tmp_path):
    fabricate(tmp_path, matrix=True, changes=["seeds=[0,1]"], audit=True)
    evidence = collect(fabricate(tmp_path, changes=["attacks=[pgd]", "adaptive_defences=[]"]))
    kept = {(record.seed, record.origin, record.result.labels.defence) for record in evidence.records}
    origins = ("unattacked", "white-box", "audit-dev", "audit-eval")
    assert kept == {(0, origin, defence) for origin in origins for defence in ("none", "ganba")}
    assert {outcome.labels.attack for outcome in evidence.outcomes.where("white-box")} == {"pgd"}


def test_a_missing_result_is_named(fabricate, tmp_path):
    workspace = fabricate(tmp_path)
    workspace.results(0, "white-box/none-pgd/results.json").unlink()
    with pytest.raises(InputError, match=r"none-pgd.results\.json.*dvc repro"):
        run(workspace)


@pytest.mark.parametrize(("accepts", "words"), [(15.0, "within every limit"), (15.1, "over 1 of these 2 limits")])
def test_the_page_opens_and_the_terminal_ends_with_the_verdict(fabricate, tmp_path, capsys, accepts, words):
    workspace = fabricate(tmp_path, changes=["attacks=[]"], audit=True)
    worst = {"false_accept_tandem_seen": accepts, "spoofs": 16}
    standing = {"wide": {"plain": {"miss_tandem": 4.0}, "worst": worst, "worst_attack": "gain-pgd=1"}}
    about = json.loads((tmp_path / "export/bundle.json").read_text())["about"]
    about |= {"standing": standing, "audit": "audit-quick"}
    (tmp_path / "export/bundle.json").write_text(json.dumps({"about": about}))
    run(workspace)
    ending = " ".join(capsys.readouterr().out.split()[-70:])
    opening = (tmp_path / "reports/index.html").read_text(encoding="utf-8").partition("</section>")[0]
    assert all(words in text and "gain-pgd=1, in the wide band" in text for text in (opening, ending))


@pytest.mark.parametrize("is_open", [False, True])
def test_genuine_speech_is_in_the_page_only_on_request(fabricate, tmp_path, is_open):
    workspace = fabricate(tmp_path, changes=["attacks=[]", f"report.bonafide_audio={is_open}"], audit=True)
    folder, rng = workspace.results(0, "audit/ganba-eval/examples"), np.random.default_rng(0)
    for name in ("before", "gain-pgd_1", "padding", "padding-own"):
        write_audio(folder / f"{name}.flac", rng.normal(0, 0.1, 8000))
    run(workspace)
    page = (tmp_path / "reports/index.html").read_text(encoding="utf-8")
    heard = {path.stem for path in folder.iterdir() if b64encode(path.read_bytes()).decode() in page}
    assert heard == {"before", "gain-pgd_1"} | ({"padding"} if is_open else set())
