"""The commands that test a trained system: against an adversary, and on another corpus."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON object a line, and nothing else.")]
AUDIT_COLUMNS = (
    *("eer_pad", "eer_rise", "eer_rise_low", "eer_rise_high", "miss_pad", "false_accept_pad", "false_accept_tandem"),
    *("perturbation_rms", "speaker_cosine"),
)


class Split(StrEnum):
    DEV = "dev"
    EVAL = "eval"


def audit(
    model: Annotated[
        str | None,
        typer.Option(help="A bundle, models:/NAME@ALIAS, an ONNX file or module:function. [default: export]"),
    ] = None,
    defence: Annotated[str | None, typer.Option(help="One of this workspace's defences, or none, instead.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Every spoof, at full strength. It has no time limit.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ATTACK", help="Such as reference, generator or pgd=1. Repeatable.")
    ] = None,
    split: Annotated[Split, typer.Option(case_sensitive=False)] = Split.EVAL,
    as_json: AsJson = False,
) -> None:
    """Attack a local model on this workspace's corpus, as an informed adversary would."""
    from contextlib import redirect_stdout

    from ganba.evaluation.audit.masking import is_masked, masking_signs
    from ganba.pipeline.audit_on_demand import audit_model
    from ganba.pipeline.layout import Workspace

    # Someone else's model may print.
    with redirect_stdout(sys.stderr):
        results = audit_model(Workspace.here(), model, defence, split.value, full, only or [])
    masked = is_masked(results)
    rows = [
        {"attack": result.labels.attack, "epsilon": result.labels.epsilon}
        | {column: result.figures.get(column) for column in AUDIT_COLUMNS}
        for result in results
    ]
    print_rows([row | {"gradients_masked": masked} for row in rows] if as_json else rows, as_json)
    if not full:
        print("This was the quick audit. Claim robustness only from `ganba audit --full`.", file=sys.stderr)
    if masked is None:
        print("Not every attack was run on this model, so an informed attacker may do better.", file=sys.stderr)
    if masked:
        print("The gradients are masked, so these figures cannot be trusted.", *masking_signs(results), file=sys.stderr)


def evaluate(protocol: Path, audio: Path, as_json: AsJson = False) -> None:
    """Score every PAD of this workspace on another corpus: a CM protocol and its folder of audio."""
    from ganba.pipeline.cross_corpus import evaluate_elsewhere
    from ganba.pipeline.layout import Workspace

    print_rows(evaluate_elsewhere(Workspace.here(), protocol, audio), as_json)


def print_rows(rows: Sequence[Mapping[str, object]], as_json: bool) -> None:
    rows = [{k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in row.items()} for row in rows]
    if as_json:
        print("\n".join(map(json.dumps, rows)))
        return
    cells = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
