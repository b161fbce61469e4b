import shutil

WEIGHTS = "models/seed-0/defences/ganba/pad.safetensors"


def test_a_killed_ganba_training_resumes_to_the_unbroken_result(workspace):
    workspace.set(defence={"steps": 50}, checkpoint_seconds=0, adaptive_defences=[])
    workspace.run("ganba", "stage", "harden", "0")
    unbroken = (workspace.root / WEIGHTS).read_bytes()
    shutil.rmtree(workspace.root / ".ganba/finished")

    checkpoint = workspace.root / ".ganba/unfinished/harden-0/harden_ganba.safetensors"
    with workspace.background("dvc", "repro", "harden@0") as process:
        workspace.wait_for(checkpoint.exists, process)
    assert not (workspace.root / WEIGHTS).exists()

    assert "Resuming harden_ganba from step" in workspace.run("dvc", "repro", "harden@0").stderr
    assert (workspace.root / WEIGHTS).read_bytes() == unbroken
    statuses = [run.info.status for run in workspace.runs() if run.info.run_name == "harden_ganba"]
    assert statuses[:2] == ["FINISHED", "KILLED"]


def test_a_nan_loss_fails_the_stage_and_its_run(workspace):
    workspace.set(pad={"learning_rate": 1e30})
    before = (workspace.root / "models/seed-0/pads/lcnn/pad.safetensors").read_bytes()
    message = workspace.run("ganba", "stage", "train_pad", "0", "lcnn", status=1).stderr
    assert "diverged" in message and "Traceback" not in message
    assert workspace.runs()[0].info.status == "FAILED"
    assert (workspace.root / "models/seed-0/pads/lcnn/pad.safetensors").read_bytes() == before


def test_a_moved_workspace_keeps_its_runs_and_models(workspace, tmp_path):
    workspace.run("ganba", "link")
    old, workspace.root = workspace.root, workspace.root.rename(tmp_path / "moved")
    clip = next(workspace.root.glob("data/simulated/*eval/flac/*.flac"))
    assert (
        "decision" in workspace.run("ganba", "score", clip, "--model", "models:/ganba-pad@candidate", "--json").stdout
    )
    workspace.run("ganba", "stage", "register")
    assert {run.info.artifact_uri.startswith(workspace.root.as_uri()) for run in workspace.runs()} == {True}
    assert not old.exists()
