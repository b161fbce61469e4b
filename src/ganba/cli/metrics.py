"""`ganba metrics`: score anybody's results."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ganba.errors import InputError

if TYPE_CHECKING:
    from ganba.metrics.summary import Summary

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def _column_option(holds: str) -> object:
    return typer.Option(metavar="COLUMN", help=f"The heading, or number from 1, of {holds}.")


def metrics(
    scores: Annotated[Path, typer.Argument(help="A score file. Higher means bona fide, or the same speaker.")],
    protocol: Annotated[Path | None, typer.Option(help="The labels, if the score file has none.")] = None,
    asv_scores: Annotated[Path | None, typer.Option(help="An ASV system's scores, for min t-DCF.")] = None,
    asv_protocol: Annotated[Path | None, typer.Option(help="The labels, if the ASV score file has none.")] = None,
    subset: Annotated[
        str | None, typer.Option(help="The subset of ASVspoof 2021 keys to score, or all. [default: eval]")
    ] = None,
    score_column: Annotated[str | None, _column_option("the score")] = None,
    label_column: Annotated[str | None, _column_option("the true label, in the protocol if there is one")] = None,
    asv_score_column: Annotated[str | None, _column_option("the score in --asv-scores")] = None,
    asv_label_column: Annotated[str | None, _column_option("the true label of the ASV trials")] = None,
    cm_weight: Annotated[
        float, typer.Option(help="Fuse paired scores that have no SASV column as ASV + this × PAD.")
    ] = 1.0,
    bootstrap: Annotated[bool, typer.Option("--bootstrap", help="Add a 95 % interval to each EER.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the bootstrap.")] = 0,
    det: Annotated[Path | None, typer.Option(help="Write a DET plot to this .png, .svg or .pdf file.")] = None,
    json_output: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Compute EERs and detection costs from a score file. Needs no workspace."""
    from ganba.metrics.choices import Choice
    from ganba.metrics.pairing import check_pairing
    from ganba.metrics.reading import read_asv_trials, read_scores
    from ganba.metrics.results import as_json, as_text, bootstrap_intervals
    from ganba.metrics.summary import summarise

    if det is not None and det.suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(f"--det {det}: the name must end in one of {', '.join(_PLOT_SUFFIXES)}.")
    asv_choices = Choice("--asv-score-column", asv_score_column), Choice("--asv-label-column", asv_label_column)
    if asv_scores is None and (asv_protocol or asv_score_column or asv_label_column):
        option = next((choice.option for choice in asv_choices if choice.column), "--asv-protocol")
        raise InputError(f"{option} is about the file given with --asv-scores. Give that too.")
    if not 0 < cm_weight < math.inf:
        raise InputError(f"--cm-weight must be a positive number, not {cm_weight}.")

    choices = Choice("--score-column", score_column), Choice("--label-column", label_column)
    trials = read_scores(scores, protocol, subset, *choices)
    if asv_scores is None:
        summary = summarise(trials, None, cm_weight)
    else:
        asv = read_asv_trials(asv_scores, asv_protocol, subset, *asv_choices)
        summary = summarise(trials, asv.asv_scores(), cm_weight)
        summary.warnings.extend(check_pairing(trials, asv))
    intervals = bootstrap_intervals(summary, trials, seed) if bootstrap else None
    if det is not None:
        _save_det(summary, det)
    print((as_json if json_output else as_text)(summary, trials, intervals))
    for warning in summary.warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def _save_det(summary: "Summary", path: Path) -> None:
    from ganba.metrics.det import det_figure

    names = {"eer": "All trials", "asv_eer": "ASV alone", "sasv_eer": "SASV", "sv_eer": "SV", "spf_eer": "SPF"}
    detections = {names[name]: detection for name, detection in summary.detections.items()} | summary.attacks
    figure = det_figure({name: detection.curve() for name, detection in detections.items()})
    try:
        figure.savefig(path, dpi=150)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
