"""The commands that test a trained system: against an adversary, and on another corpus."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON object a line, and nothing else.")]
AnyModel = Annotated[
    str | None, typer.Option(help="A bundle, models:/NAME@ALIAS, an ONNX file or module:function. [default: export]")
]
Trust = Annotated[
    list[str] | None,
    typer.Option(metavar="MODULE:FUNCTION", help="Your own code that a bundle's weights need. Repeatable."),
]
AUDIT_COLUMNS = (
    *("eer_pad", "eer_rise", "eer_rise_low", "eer_rise_high", "miss_pad", "false_accept_pad", "false_accept_tandem"),
    *("false_accept_tandem_seen", "false_accept_tandem_unseen", "spoofs", "perturbation_rms", "speaker_cosine"),
    "signal_to_change",
)


class Split(StrEnum):
    DEV = "dev"
    EVAL = "eval"


def audit(
    model: AnyModel = None,
    defence: Annotated[str | None, typer.Option(help="One of this workspace's defences, or none, instead.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Every spoof, at full strength. It has no time limit.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ATTACK", help="Such as reference, padding or gain-pgd=2. Repeatable.")
    ] = None,
    split: Annotated[Split, typer.Option(case_sensitive=False)] = Split.EVAL,
    trust: Trust = None,
    as_json: AsJson = False,
) -> None:
    """Attack a local model on this workspace's corpus, as an informed adversary would."""
    from ganba.evaluation.audit.masking import is_masked, masking_signs
    from ganba.pipeline.auditing import audit_model
    from ganba.pipeline.layout import Workspace

    # Someone else's model may print.
    with redirect_stdout(sys.stderr):
        by_band, left_out = audit_model(Workspace.here(), model, trust or [], defence, split.value, full, only or [])
    masked = is_masked(by_band[0])
    rows = [
        {"attack": result.labels.attack, "epsilon": result.labels.epsilon, "band": result.labels.band or "corpus"}
        | {column: result.figures.get(column) for column in AUDIT_COLUMNS}
        for results in by_band
        for result in results
    ]
    print_rows([row | {"gradients_masked": masked} for row in rows] if as_json else rows, as_json)
    if not full:
        print("This was the quick audit. Claim robustness only from `ganba audit --full`.", file=sys.stderr)
    if left_out:
        print(*left_out, file=sys.stderr)
    elif masked is None:
        print("Not every attack was run on this model, so an informed attacker may do better.", file=sys.stderr)
    if masked:
        print(
            "The gradients are masked, so these figures cannot be trusted.", *masking_signs(by_band[0]), file=sys.stderr
        )


def evaluate(
    protocol: Annotated[Path, typer.Argument(help="A CM protocol: which clips are bona fide, and which spoofs.")],
    audio: Annotated[Path, typer.Argument(help="The folder of its audio.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="A bundle, models:/NAME@ALIAS, an ONNX file or module:function. [default: all the workspace's]"
        ),
    ] = None,
    subset: Annotated[str | None, typer.Option(help="A subset of ASVspoof 2021 keys, or all. [default: eval]")] = None,
    as_json: AsJson = False,
) -> None:
    """Give the EER and the errors at the deployed threshold on another corpus, overall and by method."""
    from ganba.allocator import reuse_freed_memory
    from ganba.metrics.inversion import inversion_warning
    from ganba.pipeline.cross_corpus import evaluate_elsewhere

    reuse_freed_memory()
    with redirect_stdout(sys.stderr):
        evaluations = evaluate_elsewhere(protocol, audio, model, subset)
    rows: list[dict[str, object]] = []
    for each in evaluations:
        system = {"pad": each.labels.pad, "defence": each.labels.defence, "setting": each.labels.defence_setting}
        if as_json:
            rows.append({**system, **each.figures(), "by_method": each.by_method()})
        else:
            rows += [
                {**system, "method": m, **figures}
                for m, figures in [("all", each.figures()), *each.by_method().items()]
            ]
    print_rows(rows, as_json)
    for each in evaluations:
        if warning := inversion_warning(each.scores[each.is_bonafide], each.scores[~each.is_bonafide]):
            print(f"Warning, {each.labels.name}: {warning}", file=sys.stderr)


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
