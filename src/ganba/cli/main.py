"""The `ganba` command: its entry, and its failures as one message each."""

import sys
from importlib import import_module
from typing import NoReturn

from ganba.errors import GanbaError, is_disk_full


def main() -> None:
    try:
        if sys.argv[1:2] == ["stage"]:
            from ganba.pipeline.run import run_stage

            run_stage(*sys.argv[2:])
        else:
            # By name, so that the other commands are no part of any stage's code.
            import_module("ganba.cli.app").app()
    except Exception as error:
        if is_disk_full(error):
            _fail("The disk is full. Free some space and run it again; finished work is kept.", 2)
        if isinstance(error, GanbaError):
            _fail(str(error), error.exit_status)
        if isinstance(error, ModuleNotFoundError):
            _fail(f"This command needs {error.name}, which is not installed. Install ganba with its dependencies.", 2)
        if isinstance(error, OSError):
            _fail(f"{error}.", 2)
        raise


def _fail(message: str, status: int) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
