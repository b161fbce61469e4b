"""Starts `ganba` and `dvc` as forks of a process that has imported their libraries: `server.py SOCKET`.

Those imports take some six seconds, and the tests start hundreds of commands. Each fork imports `ganba` itself afresh.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import site
import socket
import sys
import traceback
import warnings
from pathlib import Path

LIBRARIES = """
    ganba torch torch._dynamo torch.onnx torchaudio.functional onnxscript onnxruntime av soundfile pandas scipy.signal
    scipy.stats sklearn.discriminant_analysis sklearn.ensemble sklearn.linear_model sklearn.svm matplotlib.figure optuna
    mlflow.pyfunc mlflow.store.tracking.sqlalchemy_store mlflow.store.model_registry.sqlalchemy_store pyroomacoustics
    typer jinja2 dvc.cli.parser dvc.repo.reproduce dvc.repo.index dvc.parsing dvc.schema scmrepo.git
"""


def fork():
    # The libraries' threads are idle, and they restart them in a fork.
    with warnings.catch_warnings(action="ignore"):
        return os.fork()


def await_command(address):
    """Returns only in a fork. The server ends when the tests close its input."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        print("ready", flush=True)
        while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
            connection, _ = listener.accept()
            if not fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return connection
            connection.close()
    os._exit(0)


def leave_a_witness(connection):
    """Returns in a further fork. This process reports how that one ends, even if it has become another program."""
    if command := fork():
        status = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
        connection.sendall(bytes([status if status >= 0 else 128 - status]))
        os._exit(0)


def take_over(connection):
    """The client's streams, arguments, folder and environment."""
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    (name, *arguments), folder, environment = json.load(connection.makefile())
    sys.argv = [str(Path(sys.executable).with_name(name)), *arguments]
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    site.execsitecustomize()


def run_command():
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
            return 1
        return ending.code or 0
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def end_at_once(status):
    """Unloading the libraries would take a second."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(*status)


if __name__ == "__main__":
    gc.disable()
    for library in LIBRARIES.split():
        importlib.import_module(library)
    for name in [name for name in sys.modules if name.partition(".")[0] in ("ganba", "sitecustomize")]:
        del sys.modules[name]
    gc.freeze()
    gc.enable()
    client, status = await_command(sys.argv[1]), []
    leave_a_witness(client)
    # Registered first, so that it runs after the command's own handlers.
    atexit.register(end_at_once, status)
    take_over(client)
    status.append(run_command())
