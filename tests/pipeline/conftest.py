import atexit
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pandas as pd
import psutil
import pytest
from mlflow import MlflowClient
from ruamel.yaml import YAML

from ganba.pipeline.create import create_workspace, merge, profile_params
from ganba.pipeline.params import read_yaml

BIN = Path(sys.executable).parent
COLD_PATH = f"{BIN}{os.pathsep}{os.environ['PATH']}"


@cache
def warm_commands():
    """A folder with a `ganba` and a `dvc` that start at once. Tests of signals and of the PATH use the real ones."""
    folder, scripts = Path(tempfile.mkdtemp(prefix="warm-")), Path(__file__).with_name("warm")
    address = str(folder / "socket")
    server = subprocess.Popen(
        [sys.executable, "-P", scripts / "server.py", address], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.communicate)
    assert server.stdout.readline() == b"ready\n"
    for name in ("ganba", "dvc"):
        command = shlex.join([sys.executable, "-IS", str(scripts / "client.py"), address, name])
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    return folder


class Shell:
    """A workspace, used through its commands."""

    def __init__(self, root):
        self.root = root
        self.env = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
        self.env |= {"PATH": f"{warm_commands()}{os.pathsep}{COLD_PATH}", "NO_PROXY": "127.0.0.1"}
        self.env |= {f"GIT_{role}_{part}": "t" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}

    def run(self, *command, status=0, **env):
        options = {"capture_output": True, "text": True, "timeout": 900}
        done = subprocess.run(command, cwd=self.root, env=self.env | env, check=False, **options)
        assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
        assert not re.search(r"ganba/\S+\.py:\d+: \w*Warning", done.stderr), done.stderr[-3000:]
        return done

    @contextmanager
    def background(self, *command):
        """The command and all that it starts are killed on leaving."""
        with (self.root.parent / "background.log").open("w") as log:
            # As in a terminal: a job of its own that Ctrl-C reaches, even if the tests run with it ignored.
            process = subprocess.Popen(
                command,
                cwd=self.root,
                env=self.env | {"PATH": COLD_PATH},
                stdout=log,
                stderr=log,
                process_group=0,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
                    member.kill()
            process.wait()

    @property
    def log(self):
        return (self.root.parent / "background.log").read_text()

    @contextmanager
    def serving(self, *command, health):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        address = f"http://127.0.0.1:{port}"

        def answers():
            try:
                return urllib.request.urlopen(address + health, timeout=5).status == 200
            except OSError:
                return False

        with self.background(*command, "--port", str(port)) as process:
            self.wait_for(answers, process)
            yield address

    def wait_for(self, condition, process):
        deadline = time.monotonic() + 240
        while not condition():
            assert process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.05)

    def set(self, **changes):
        document = read_yaml(self.root / "params.yaml")
        merge(document, changes)
        YAML().dump(document, self.root / "params.yaml")

    def stale(self):
        """The stages that a change reaches first, less those that always run."""
        self.run("dvc", "repro", "check")
        status = json.loads(self.run("dvc", "status", "--json").stdout)
        return {stage for stage, changes in status.items() if "always changed" not in changes}

    def results(self):
        return pd.read_csv(self.root / "reports" / "results.csv")

    def client(self, uri=None):
        uri = uri or f"sqlite:///{self.root / 'mlflow.db'}"
        return MlflowClient(uri, uri)

    def runs(self, uri=None):
        client = self.client(uri)
        return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])

    def copy(self, root):
        return Shell(shutil.copytree(self.root, root, symlinks=True))


@pytest.fixture(scope="session")
def make_workspace(tmp_path_factory):
    def make(scenario="LA", matrix=False, **changes):
        document = profile_params("demo", scenario, None, None, matrix)
        merge(document, read_yaml(Path(__file__).with_name("tiny.yaml")))
        merge(document, changes)
        root = tmp_path_factory.mktemp("workspace") / "café space"
        create_workspace(root, document)
        return Shell(root)

    return make
