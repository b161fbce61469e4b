"""`ganba attack`: one recording in, its adversarial version out."""

import json
import math
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ganba.cli.audit import AnyModel, AsJson, Trust, print_rows
from ganba.errors import InputError


def attack(
    audio: Annotated[Path, typer.Argument(help="The recording to change.")],
    out: Annotated[Path, typer.Option(help="The .flac or .wav file to write.")],
    name: Annotated[
        str,
        typer.Option(
            "--attack",
            help="waveform-pgd, gain-pgd, pgd, fgsm, waveform-joint or query; in a workspace, gain-generator, "
            "generator, filter or transfer.",
        ),
    ] = "waveform-pgd",
    budget: Annotated[
        float | None,
        typer.Option(
            help="A share of the clip's RMS (0.01). For gain-pgd (1), gain-generator and filter (6), decibels. For "
            "pgd, fgsm and generator, ε in log power (0.1)."
        ),
    ] = None,
    model: AnyModel = None,
    voiceprint: Annotated[Path | None, typer.Option(help="Attack the ASV too, as this speaker.")] = None,
    steps: Annotated[int | None, typer.Option(help="By default, as many as the full audit takes.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    trust: Trust = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a file that is already there.")] = False,
    as_json: AsJson = False,
) -> None:
    """Change a recording so that a local model accepts it, and give its scores before and after."""
    if out.suffix.lower() not in (".flac", ".wav"):
        raise InputError(f"--out {out}: end the name in .flac or .wav, since a lossy format would undo the attack.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} already exists. Choose another name, or pass --overwrite.")
    from ganba.allocator import reuse_freed_memory
    from ganba.api import attacking
    from ganba.pipeline.named_models import load_model

    reuse_freed_memory()
    # Someone else's model may print.
    with redirect_stdout(sys.stderr):
        result = attacking.attack(load_model(model, trust or []), audio, name, budget, voiceprint, steps, seed)
    result.save(out)
    before, after, decibels = asdict(result.before), asdict(result.after), result.signal_to_change
    if as_json:
        summary = {"file": str(out), "attack": name, "budget": result.budget, "before": before, "after": after}
        print(json.dumps(summary | {"signal_to_change": decibels if math.isfinite(decibels) else None}))
        return
    shown = [key for key, value in before.items() if value is not None]
    print_rows(
        [{"": when} | {key: row[key] for key in shown} for when, row in (("before", before), ("after", after))], False
    )
    print(f"Wrote {typer.format_filename(out)}. The change is {decibels:.1f} dB below the signal.")
