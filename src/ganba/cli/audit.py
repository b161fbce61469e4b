"""The commands that test a trained system: against an adversary, and on another corpus."""

import json
import math
import sys
import zlib
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON object a line, and nothing else.")]
AUDIT_COLUMNS = ("eer_pad", "miss_pad", "false_accept_pad", "false_accept_tandem", "perturbation_rms", "speaker_cosine")


class Split(StrEnum):
    DEV = "dev"
    EVAL = "eval"


def audit(
    model: Annotated[
        str | None,
        typer.Option(help="A bundle, models:/NAME@ALIAS, an ONNX file or module:function. [default: export]"),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Every spoof, at full strength. It has no time limit.")] = False,
    split: Split = Split.EVAL,
    as_json: AsJson = False,
) -> None:
    """Attack a local model on this workspace's corpus, as an informed adversary would."""
    from contextlib import redirect_stdout

    from ganba.audit.audit import FULL_SETTINGS
    from ganba.audit.masking import masking_signs
    from ganba.stages.audit import new_audit, record_audit
    from ganba.stages.foreign import load_victim
    from ganba.stages.job import start_command
    from ganba.workspace.layout import Workspace

    workspace = Workspace.here()
    settings = FULL_SETTINGS if full else workspace.params.audit.quick
    # Someone else's model may print.
    with redirect_stdout(sys.stderr), start_command(workspace, "audit") as job:
        plan = new_audit(job, load_victim(job, model or str(workspace.root / "export"), settings.spoofs), settings)
        # Two models may share their labels, but not their scores.
        mark = zlib.crc32(plan.victim.tandem.pad_scores.tobytes())
        name = f"{plan.victim.labels.name}-{mark:08x}-{split.value}-{'full' if full else 'quick'}"
        with workspace.writing(workspace.root / "audits" / name) as folder:
            results = record_audit(job, plan, split.value, plan.everything(split.value), folder)
    signs = masking_signs(results)
    rows = [
        {"attack": result.labels.attack, "epsilon": result.labels.epsilon}
        | {column: result.figures.get(column) for column in AUDIT_COLUMNS}
        for result in sorted(results, key=lambda result: result.labels.attack == "worst-case")
    ]
    print_rows([row | {"gradients_masked": bool(signs)} for row in rows] if as_json else rows, as_json)
    if not full:
        print("This was the quick audit. Claim robustness only from `ganba audit --full`.", file=sys.stderr)
    if signs:
        print("The gradients are masked, so these figures cannot be trusted.", *signs, file=sys.stderr)


def evaluate(protocol: Path, audio: Path, as_json: AsJson = False) -> None:
    """Score every PAD of this workspace on another corpus: a CM protocol and its folder of audio."""
    from ganba.stages.cross_corpus import evaluate_elsewhere
    from ganba.workspace.layout import Workspace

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
