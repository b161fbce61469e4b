"""`ganba stage NAME ...`, which `stage.sh` calls."""

import gc
import os
import shlex
import shutil
import sys
from importlib import import_module

from ganba.errors import InputError
from ganba.pipeline.fingerprints import stage_names
from ganba.pipeline.layout import Workspace

# These share their training between the launcher's processes.
SHARED = ("train_asv", "train_pad", "search", "imitate", "harden", "attack")


def run_stage(name: str = "", *arguments: str) -> None:
    workspace = Workspace.here()
    if name not in stage_names():
        raise InputError(f"There is no stage {name!r}. dvc.yaml lists them.")
    # The launcher is read here and not in dvc.yaml, where changing it would make every training stale.
    launcher = shlex.split(workspace.params.launcher)
    if launcher and name in SHARED and not {"RANK", "GANBA_LAUNCHED"} & set(os.environ):
        if shutil.which(launcher[0]) is None:
            raise InputError(f"The launcher {launcher[0]} is not a program on the PATH. Correct it in params.yaml.")
        os.execvpe(launcher[0], [*launcher, "ganba", "stage", name, *arguments], os.environ | {"GANBA_LAUNCHED": "1"})
    # Imports make a million lasting objects. Collecting them, again and again and at exit, costs a second a stage.
    gc.disable()
    try:
        module = import_module(f"ganba.stages.{name}")
        gc.freeze()
        gc.enable()
        module.run(workspace, *arguments)
    except KeyboardInterrupt:
        print("\nInterrupted. Run it again to carry on; finished work is kept.", file=sys.stderr)
        sys.exit(1)
    gc.freeze()
