import json

import pytest

from ganba.report.blocks import Table
from ganba.report.evidence import collect
from ganba.report.sections import attacks, audit, classical, defences, summary, systems

OFFICIAL = {"source": "asvspoof2019", "path": "corpus"}


def table(blocks, title):
    (found,) = [block for block in blocks if isinstance(block, Table) and title in block.title]
    return {tuple(row[: found.keys]): dict(zip(found.header, row, strict=True)) for row in found.rows}


def test_table_2_is_the_full_grid_from_the_source_student_at_the_papers_settings(fabricate, tmp_path):
    def figures(labels, seed):
        if labels.threat == "white-box" or labels.student == "lcnn" or labels.setting != "paper":
            return {"eer_joint": 99.0}
        if labels.defence == "adv-pgd" and labels.attack == "ganba":
            return {"eer_joint": 99.0 if labels.defence_setting == "searched" else 60.0 + 2 * seed}
        return {}

    evidence = collect(fabricate(tmp_path, matrix=True, changes=["seeds=[0,1]"], audit=True, figures=figures))
    rows = table(defences.transferred(evidence), "Table 2")
    assert len(rows) == 7 * 4
    assert rows["Trained on PGD", "GANBA"]["Joint EER"] == "61.00 ± 1.41"
    assert not any(row["Joint EER"].startswith("99") for row in rows.values())


@pytest.mark.parametrize(("scenario", "table_1", "table_2"), [("LA", "21.74", "0.3009"), ("PA", "14.81", "0.2893")])
def test_published_figures_stand_beside_ours_on_the_official_corpus(fabricate, tmp_path, scenario, table_1, table_2):
    evidence = collect(fabricate(tmp_path, matrix=True, changes=[f"scenario={scenario}"], corpus=OFFICIAL))
    assert table(systems.systems(evidence), "Table 1")["SENet50", "b-vector"]["Joint EER (published)"] == table_1
    assert table(systems.systems(evidence), "organisers")
    rows = table(defences.transferred(evidence), "Table 2")
    assert rows["Trained on PGD", "GANBA"]["min t-DCF (published)"] == table_2
    assert rows["Trained on FGSM", "FGSM, ε = 1"]["min t-DCF (published)"] == "–"
    assert (("MFCC (published)",) in table(classical.classifiers(evidence), "Table 1")) == (scenario == "LA")


def test_another_student_than_the_papers_has_no_published_attacks(fabricate, tmp_path):
    evidence = collect(fabricate(tmp_path, matrix=True, changes=["black_box.source=lcnn"], corpus=OFFICIAL))
    rows = table(defences.transferred(evidence), "Table 2")
    assert [key for key, row in rows.items() if row["PAD EER (published)"] != "–"] == [("Undefended", "No attack")]


def test_figure_4_draws_the_sweep_without_searched_budgets(fabricate, tmp_path):
    def figures(labels, seed):
        return {"eer_joint": 10 * (labels.epsilon or 7) if labels.attack == "pgd" else 3.0}

    picture, _ = attacks.white_box(collect(fabricate(tmp_path, audit=True, figures=figures)))
    (line,) = [line for line in picture.figure.axes[0].lines if line.get_label() == "PGD"]
    assert line.get_xydata().tolist() == [[0.1, 1], [1, 10], [5, 50]]


def test_classical_tables_and_silence(fabricate, tmp_path):
    def figures(labels, seed):
        if labels.pad != "lfcc-svm":
            return {"majority_dev": 75.0}
        return {"accuracy_dev": 88.0, "eer_pad_dev": 9.5, "eer_pad": 1.0 if labels.attack == "none" else 2.0}

    evidence = collect(fabricate(tmp_path, matrix=True, figures=figures))
    rows = table(classical.classifiers(evidence), "Table 1")
    assert rows["LFCC",]["Dev"] == "88.00 / 9.50"
    assert rows["Majority class",]["Dev"] == "75.00 / –"
    assert list(table(classical.silence(evidence), "silence")["lfcc-svm",].values()) == ["lfcc-svm", "1.00", "2.00"]


@pytest.mark.parametrize(
    ("changes", "is_quick"),
    [
        (["evaluation.spoofs=null", "pgd.steps=100"], False),
        (["evaluation.spoofs=null", "pgd.steps=99"], True),
        (["evaluation.spoofs=500", "pgd.steps=100"], True),
    ],
)
def test_the_summary_owns_up_to_the_demo_and_to_a_quick_setting(fabricate, tmp_path, changes, is_quick):
    text = " ".join(caution.text for caution in summary.cautions(collect(fabricate(tmp_path, changes=changes))))
    assert "not for real voices" in text
    assert ("Quick attack setting" in text) == is_quick


def test_audit_keeps_splits_apart_and_flags_masked_gradients(fabricate, tmp_path):
    workspace = fabricate(tmp_path, audit=True, figures=lambda labels, seed: {"false_accept_tandem": 80.0})
    dev = workspace.results(0, "audit/ganba-dev/results.json")
    dev.write_text(dev.read_text().replace('"false_accept_tandem": 80.0', '"false_accept_tandem": 20.0'))
    notes = {"masked": ["FGSM beats PGD"], "warnings": []}
    workspace.results(0, "audit/ganba-eval/audit.json").write_text(json.dumps(notes))
    evidence = collect(workspace)
    blocks = list(audit.audit(evidence))
    accepted = table(blocks, "spoofs accepted")
    assert accepted["Audit's worst case",]["PAD from GANBA (not to be trusted)"].endswith("/ 80.00")
    assert table(blocks, "dev split")["PAD from GANBA",]["System accepts spoofs"] == "20.00"
    assert list(table(blocks, "Harmless")) == [("No attack",), ("mp3",), ("noise-30db",)]
    assert "cannot be trusted. FGSM beats PGD." in blocks[0].text
    assert any("cannot be trusted for: PAD from GANBA" in caution.text for caution in summary.cautions(evidence))


def test_the_audit_pairs_each_defence_with_itself_unattacked_and_with_the_exported_one(fabricate, tmp_path):
    eers = {
        ("ganba", "none"): 10.0,
        ("ganba", "gain-pgd"): 45.0,
        ("ganba-robust", "none"): 12.0,
        ("ganba-robust", "gain-pgd"): 15.0,
    }

    def figures(labels, seed):
        return {"eer_pad": eers.get((labels.defence, labels.attack), 30.0)}

    rows = table(audit.audit(collect(fabricate(tmp_path, audit=True, figures=figures))), "differences")
    row = rows["gain-pgd, 1 dB", "Robust GANBA"]
    assert row["Above itself unattacked"] == "3.0 (3.0 to 3.0)"
    assert row["Above the exported system"] == "-30.0 (-30.0 to -30.0)"


def test_an_exported_defence_that_only_the_audit_attacks_is_in_the_main_table(fabricate, tmp_path):
    workspace = fabricate(tmp_path, changes=["defences=[]", "adaptive_defences=[ganba-robust]"], audit=True)
    rows = table(summary.summary(collect(workspace)), "before and after")
    assert [attack for defence, attack in rows if defence == "Robust GANBA"] == ["No attack", "Audit's worst case"]
