import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ganba.corpus.corpus import Corpus
from ganba.metrics.curves import eer

TORCHRUN = (
    "torchrun --nnodes 1 --nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"
)


@pytest.fixture(autouse=True)
def on_loopback(workspace):
    workspace.env["GLOO_SOCKET_IFNAME"] = "lo"


def test_two_processes_end_with_identical_weights(workspace):
    workspace.run(*TORCHRUN.split(), Path(__file__).with_name("two_processes.py"))
    for name in ("pad", "asv", "ganba", "robust", "own"):
        assert (workspace.root / f"{name}-0").read_bytes() == (workspace.root / f"{name}-1").read_bytes()


def test_two_processes_learn_like_one(workspace):
    def trained_eer():
        workspace.run("dvc", "repro", "--force", "--single-item", "train_pad@0-lcnn")
        corpus, scores = (
            Corpus(workspace.root / "data/corpus"),
            np.load(workspace.root / "models/seed-0/pads/lcnn/scores.npy"),
        )
        rows = np.concatenate([corpus.rows("dev"), corpus.rows("eval")])
        return eer(scores[rows][corpus.is_bonafide[rows]], scores[rows][~corpus.is_bonafide[rows]])

    workspace.set(pad={"steps": 300, "batch_size": 16})
    alone = trained_eer()
    workspace.set(launcher=f"{TORCHRUN} --no-python")
    assert "train_pad@0-lcnn" not in workspace.stale()
    together = trained_eer()
    assert workspace.runs()[0].data.params["processes"] == "2"
    assert max(alone, together) < 35
    assert together == pytest.approx(alone, abs=10)


def test_two_processes_share_the_stages_that_have_parts(workspace):
    students = {"students": ["lcnn"], "source": "lcnn", "defences": ["adv-pgd"]}
    workspace.set(launcher=f"{TORCHRUN} --no-python", black_box=students, attacks=["fgsm", "ganba"], ganba={"steps": 3})
    workspace.run("dvc", "repro", "--single-item", "imitate", "harden", "attack")
    shared = {run.info.run_name for run in workspace.runs() if run.data.params.get("processes") == "2"}
    assert {"train_attacker-asv", "train_student_lcnn", "harden_adv-pgd", "ganba_vs_lcnn_plda"} <= shared
    assert "harden_ganba-robust" not in shared
    assert len(json.loads((workspace.root / "results/seed-0/black-box/lcnn/results.json").read_text())) == 2 * 4


def test_two_workers_share_a_study(workspace):
    workspace.set(launcher=f"{TORCHRUN} --no-python", search={"ganba_trials": 4})
    workspace.run("dvc", "repro", "--single-item", "search@0")
    trials = json.loads((workspace.root / "results/seed-0/search/ganba.study.json").read_text())["trials"]
    assert sorted(trial["worker"] for trial in trials) == [0, 0, 1, 1]
    assert len({trial["values"]["alpha"] for trial in trials}) == 4


def test_push_clone_and_pull_restore_a_workspace(workspace, tmp_path):
    workspace.run("dvc", "remote", "add", "--default", "storage", tmp_path / "remote")
    workspace.run("git", "add", "--all")
    workspace.run("git", "commit", "--message", "Results")
    workspace.run("dvc", "push")
    workspace.run("git", "clone", ".", tmp_path / "clone")
    clone = type(workspace)(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert clone.stale() == set()
    assert (clone.root / "export/tandem.onnx").read_bytes() == (workspace.root / "export/tandem.onnx").read_bytes()
    clone.run("dvc", "repro")
    assert clone.client().get_model_version_by_alias("ganba-pad", "candidate").version == 1


def test_tracking_and_the_registry_work_against_a_server(workspace, tmp_path):
    store = ["--backend-store-uri", f"sqlite:///{tmp_path}/server.db", "--artifacts-destination", tmp_path / "served"]
    workspace.env["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    with workspace.serving(
        "mlflow", "server", *store, "--host", "127.0.0.1", "--workers", "1", health="/health"
    ) as uri:
        shutil.rmtree(workspace.root / ".ganba/finished/attack-0/none-fgsm")
        workspace.run("ganba", "stage", "attack", "0", MLFLOW_TRACKING_URI=uri)
        workspace.run("ganba", "stage", "register", MLFLOW_TRACKING_URI=uri)
        assert {"register", "fgsm_eps1_vs_lcnn_plda"} <= {run.info.run_name for run in workspace.runs(uri)}
        assert workspace.client(uri).get_model_version_by_alias("ganba-pad", "candidate").version == "1"
    assert list((tmp_path / "served").rglob("tandem.onnx"))


def test_the_ui_shows_this_workspace(workspace):
    with workspace.serving("ganba", "ui", health="/health") as uri:
        assert len(workspace.runs(uri)) == len(workspace.runs()) > 10
