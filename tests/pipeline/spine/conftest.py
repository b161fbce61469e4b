import pytest


@pytest.fixture(scope="session")
def finished(make_workspace):
    """A tiny demo after `dvc repro`, run without its venv on the PATH. Tests that change it use `workspace`."""
    shell = make_workspace()
    shell.run(shell.root / ".ganba/bin/dvc", "repro", PATH="/usr/bin:/bin")
    return shell


@pytest.fixture
def workspace(finished, tmp_path):
    return finished.copy(tmp_path / "copy")
