import json
import sys
from types import SimpleNamespace

import pytest

from ganba.cli.main import main


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="scores.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write_file


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `ganba metrics` through its entry point."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ganba", "metrics", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run


@pytest.fixture
def measure(command):
    def run(*arguments):
        result = command(*arguments, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))

    return run
