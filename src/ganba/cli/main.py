"""The `ganba` command. Each command imports what it needs when called, so that start-up stays quick."""

import sys
from typing import NoReturn

import typer

from ganba.cli import audit, features, inference, metrics, promotion, results, workspace
from ganba.errors import GanbaError, is_disk_full

app = typer.Typer(
    help="Measure, harden and ship a voice biometric system.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(workspace.init)
app.command()(workspace.link)
app.command()(workspace.ui)
app.command(hidden=True)(workspace.stage)
app.command()(results.results)
app.command()(audit.audit)
app.command()(audit.evaluate)
app.command()(promotion.promote)
app.command()(promotion.rollback)
app.command()(inference.score)
app.command()(inference.enrol)
app.command()(inference.verify)
app.command()(metrics.metrics)
app.command()(features.features)


def main() -> None:
    try:
        app()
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
