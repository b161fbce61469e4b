"""The commands. Each imports what it needs when called, so that start-up stays quick."""

import typer

from ganba.cli import attack, audit, calibrate, features, inference, metrics, promotion, results, service, workspace

app = typer.Typer(
    help="Measure, harden and ship a voice biometric system.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(workspace.init)
app.command()(workspace.upgrade)
app.command()(workspace.link)
app.command()(workspace.ui)
app.command()(results.results)
app.command()(audit.audit)
app.command()(attack.attack)
app.command()(audit.evaluate)
app.command()(calibrate.calibrate)
app.command()(promotion.register)
app.command()(promotion.promote)
app.command()(promotion.rollback)
app.command()(inference.score)
app.command()(inference.enrol)
app.command()(inference.verify)
app.command()(service.serve)
app.command()(service.drift)
app.command()(metrics.metrics)
app.command()(features.features)
