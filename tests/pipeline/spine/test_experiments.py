"""DVC's experiments and `mlflow run`, without an active venv."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
BARE = {"PATH": "/usr/bin:/bin"}


def fgsm_budgets(shell):
    results = json.loads((shell.root / "results/seed-0/white-box/ganba-fgsm/results.json").read_text())
    return {result["labels"]["epsilon"] for result in results}


def test_experiments_run_in_place_in_a_copy_and_from_the_queue_and_can_be_applied(workspace):
    def dvc(*arguments):
        return workspace.run(workspace.root / ".ganba/bin/dvc", *arguments, **BARE)

    # Before dvc.lock has been committed, so that the copy starts with none.
    done = dvc("exp", "run", "--temp", "--name", "copied", "-S", "fgsm.epsilon=0.6")
    assert "Running stage 'train" not in done.stdout and 0.6 not in fgsm_budgets(workspace)
    dvc("exp", "apply", "copied")
    assert 0.6 in fgsm_budgets(workspace) and workspace.stale() == set()

    workspace.run("git", "add", "--all")
    workspace.run("git", "commit", "--message", "Results")
    dvc("exp", "run", "--queue", "--name", "queued", "-S", "fgsm.epsilon=0.8", "attack")
    dvc("exp", "run", "--run-all")
    assert {"0.6", "0.8"} <= {run.data.tags.get("epsilon") for run in workspace.runs()}
    dvc("exp", "apply", "queued")
    assert 0.8 in fgsm_budgets(workspace)

    done = workspace.run("dvc", "exp", "run", "-S", "fgsm.epsilon=0.7")
    assert 0.7 in set(workspace.results().query("attack == 'fgsm'").epsilon)
    assert "Keeping none-pgd" in done.stderr and "Keeping none-fgsm" not in done.stderr


def test_in_a_checkout_an_experiment_runs_the_code_that_it_was_queued_with(workspace, tmp_path):
    checkout = type(workspace)(tmp_path / "checkout")
    shutil.copytree(ROOT / "src", checkout.root / "src", symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    (checkout.root / ".dvc").mkdir()
    for name in (
        "dvc.yaml",
        "params.yaml",
        "stage.sh",
        "pyproject.toml",
        "MLproject",
        ".gitignore",
        ".dvc/config",
        ".dvc/.gitignore",
    ):
        shutil.copyfile(ROOT / name, checkout.root / name)
    # Its first stage alone, since DVC applies only an experiment that has every output.
    (checkout.root / "dvc.yaml").write_text((ROOT / "dvc.yaml").read_text("utf-8").partition("\n  simulate:")[0])
    (checkout.root / ".venv").mkdir()
    (checkout.root / ".venv/bin").symlink_to(Path(sys.executable).parent)
    for command in (["init"], ["add", "--all"], ["commit", "--message", "A checkout"]):
        checkout.run("git", *command)
    stage = checkout.root / "src/ganba/stages/check.py"
    stage.write_text(stage.read_text().replace('found |= {f"code/', "found |= {'mark': 'edited'} | {f\"code/"))
    checkout.run(".venv/bin/dvc", "exp", "run", "--temp", "--name", "edited", **BARE)
    checkout.run("git", "checkout", "src")
    checkout.run(".venv/bin/dvc", "exp", "apply", "edited", **BARE)
    assert (checkout.root / "data/inputs/mark").read_text() == "edited\n" and "'mark'" in stage.read_text()


@pytest.mark.parametrize("login_shell", ["dash", "zsh", "fish", "tcsh"])
def test_stages_start_under_any_login_shell(workspace, login_shell):
    if not shutil.which(login_shell):
        pytest.skip(f"{login_shell} is not installed")
    shutil.rmtree(workspace.root / "data/inputs")
    workspace.run(workspace.root / ".ganba/bin/dvc", "repro", "check", SHELL=shutil.which(login_shell), **BARE)
    assert (workspace.root / "data/inputs/code/report").exists()


def test_mlflow_run_uses_the_workspaces_store_from_any_folder(workspace, tmp_path):
    caller = type(workspace)(tmp_path / "caller")
    caller.root.mkdir()
    workspace.set(back_ends=["plda", "cosine"])
    before = {run.info.run_id for run in workspace.runs()}
    caller.run(Path(sys.executable).with_name("mlflow"), "run", workspace.root, "--env-manager", "local", **BARE)
    new = [run.data.tags for run in workspace.runs() if run.info.run_id not in before]
    assert {"evaluate", None} <= {tags.get("stage") for tags in new}
    assert list(caller.root.iterdir()) == []


def test_mlflow_starts_no_telemetry_where_ganba_is_installed(tmp_path):
    # An empty environment, since MLflow also keeps quiet under pytest and in CI. No event is recorded here.
    code = "import mlflow.telemetry as t; print(t.get_telemetry_client())"
    done = subprocess.run(
        [sys.executable, "-c", code], env={"HOME": str(tmp_path)}, capture_output=True, text=True, check=True
    )
    assert done.stdout == "None\n"
