"""The `ganba` command. Each command imports what it needs when called, so that start-up stays quick."""

import errno
import sys

import typer

from ganba.cli import audit, features, inference, metrics, promotion, results, workspace
from ganba.errors import GanbaError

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
    except GanbaError as error:
        _fail(str(error), error.exit_status)
    except ModuleNotFoundError as error:
        _fail(f"This command needs {error.name}, which is not installed. Install ganba with its dependencies.", 2)
    except OSError as error:
        advice = " Free some space and run it again; finished work is kept." if error.errno == errno.ENOSPC else ""
        _fail(f"{error}.{advice}", 2)


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
