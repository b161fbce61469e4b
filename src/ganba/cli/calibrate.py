"""`ganba calibrate`."""

import json
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from ganba.cli.audit import AsJson, Trust, print_rows
from ganba.cli.inference import ModelOption
from ganba.errors import InputError


def calibrate(
    out: Annotated[Path, typer.Option(metavar="BUNDLE", help="The new folder to write.")],
    miss_rate: Annotated[float | None, typer.Option(metavar="PERCENT", help="Of genuine users to reject.")] = None,
    false_accept_rate: Annotated[
        float | None, typer.Option(metavar="PERCENT", help="Of impostors, and of spoofs, to accept.")
    ] = None,
    labelled: Annotated[
        list[Path] | None, typer.Option(help="Your own real and fake clips. [default: the workspace's dev split]")
    ] = None,
    model: ModelOption = None,
    trust: Trust = None,
    as_json: AsJson = False,
) -> None:
    """Set a bundle's thresholds for a chosen error rate, without training, and say what that costs."""
    given = [rate for rate in (miss_rate, false_accept_rate) if rate is not None]
    if len(given) != 1 or not 0 < given[0] < 100:
        raise InputError("Give one of --miss-rate and --false-accept-rate, in percent: above 0 and below 100.")
    from ganba.evaluation.operating import Aim
    from ganba.pipeline.calibrating import calibrate_bundle

    # Someone else's model may print.
    with redirect_stdout(sys.stderr):
        found = calibrate_bundle(model, trust or [], Aim(given[0] / 100, miss_rate is not None), labelled or [], out)
    if as_json:
        print(json.dumps({"bundle": str(out)} | json.loads(json.dumps(found), parse_constant=lambda _: None)))
        return
    rows = [{"band": band, "%": name} | rate for band, rates in found["rates"].items() for name, rate in rates.items()]
    print_rows(rows, False)
    print(f"These are on {found['on']}, unattacked. low and high bound what other such audio would meet, at 95 %.")
    if any(str(row["%"]).startswith("pad_") for row in rows):
        print("No speakers are named, so these are the PAD's alone. The ASV is unchanged, and rejects more on top.")
    print(f"Thresholds: PAD {found['pad_threshold']:.2f}, ASV {found['asv_threshold']:.2f}.")
    print(f"Next: ganba register {shlex.quote(str(out))}, and promote the version that it prints.")
