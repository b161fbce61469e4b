"""No change of code leaves a stage wrongly cached."""

import shutil
from pathlib import Path

import pytest

from ganba.pipeline import fingerprints
from ganba.pipeline.fingerprints import PACKAGE, code_digest, stage_names
from ganba.pipeline.params import read_yaml

# The other two always run.
STAGES = [stage for stage in stage_names() if stage not in ("check", "register")]


def forget():
    for function in (code_digest, fingerprints._imported_by, fingerprints._files_of):
        function.cache_clear()


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy that can be edited."""
    copy = shutil.copytree(PACKAGE, tmp_path / "code" / "ganba", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprints, "PACKAGE", copy)
    forget()
    yield copy
    forget()


def edit(file):
    file.write_bytes(file.read_bytes() + b"\n")
    code_digest.cache_clear()


@pytest.mark.parametrize("stage", STAGES)
def test_every_module_that_a_stage_really_imports_changes_its_fingerprint(matrix, imports, package, stage):
    files = {Path(line).relative_to(PACKAGE) for line in (imports / f"{stage}.imports").read_text().splitlines()}
    assert {Path(f"stages/{stage}.py"), Path("pipeline/params.py")} <= files
    for file in files:
        before = code_digest(stage)
        edit(package / file)
        assert code_digest(stage) != before, file


def test_every_stage_depends_on_its_own_fingerprint():
    for name, stage in read_yaml(PACKAGE / "pipeline/template/pipeline.yaml")["stages"].items():
        assert stage["cmd"].split()[2] == name
        assert stage.get("always_changed") or f"${{code}}/{name}" in stage["deps"]


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("report/page.html", {"report"}),
        ("report/sections/audit.py", {"report"}),
        ("cli/metrics.py", set()),
        ("training/robust.py", {"harden"}),
        ("pipeline/params.py", set(STAGES)),
    ],
)
def test_dvc_sees_an_edit_in_just_the_stages_that_run_it(matrix, package, tmp_path, file, stages):
    workspace = matrix.copy(tmp_path / "copy")
    workspace.env["PYTHONPATH"] = str(package.parent)
    edit(package / file)
    assert {stage.partition("@")[0] for stage in workspace.stale()} == stages


def test_an_edit_to_the_serving_code_registers_a_version_that_carries_it(matrix, package, tmp_path):
    workspace = matrix.copy(tmp_path / "copy")
    workspace.env["PYTHONPATH"] = str(package.parent)
    edit(package / "runtime/system.py")
    assert "version 2, the candidate" in workspace.run("dvc", "repro", "--single-item", "register").stdout
    carried = {file.read_bytes() for file in workspace.root.glob("mlartifacts/**/runtime/system.py")}
    assert carried == {(folder / "runtime/system.py").read_bytes() for folder in (PACKAGE, package)}
