"""The `ganba` command. Each command imports what it needs when called, so that start-up stays quick."""

import sys

import typer

from ganba.cli import audit, features, inference, metrics, results, workspace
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
app.command()(inference.score)
app.command()(inference.enrol)
app.command()(inference.verify)
app.command()(metrics.metrics)
app.command()(features.features)


def main() -> None:
    try:
        app()
    except GanbaError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
