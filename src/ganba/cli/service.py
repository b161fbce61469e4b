"""`ganba serve`, and `ganba drift`, which reads its log."""

import json
import logging
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ganba.cli.inference import Device, DeviceOption, JsonOption, ModelOption

UPLOAD_SECONDS = 60.0
SHOWN_WINDOWS = 5


def serve(
    model: ModelOption = None,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token in GANBA_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    log: Annotated[Path, typer.Option(help="The decision log, which is appended to.")] = Path("decisions.jsonl"),
    max_megabytes: Annotated[float, typer.Option(min=0.001, max=4096, help="The largest request.")] = 64,
    max_short: Annotated[int, typer.Option(min=1, help="Requests of up to 30 s of audio in hand at once.")] = 64,
    max_long: Annotated[int, typer.Option(min=1, help="Longer requests in hand at once.")] = 8,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Score, enrol and verify over HTTP. Given an alias, it follows promotions and rollbacks."""
    from ganba.runtime.decision_log import DecisionLog
    from ganba.serving.door import Rules
    from ganba.serving.lanes import Lanes
    from ganba.serving.live_model import LiveModel
    from ganba.serving.server import check_token, run_server

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("ganba").setLevel(logging.INFO)
    # Not an option, which every user of the machine could read in the list of processes.
    token = os.environ.get("GANBA_TOKEN")
    check_token(host, token)
    rules = Rules(token, round(max_megabytes * 1e6), UPLOAD_SECONDS)
    run_server(LiveModel(model, device.value, DecisionLog(log)), host, port, rules, Lanes(max_short, max_long))


def drift(
    log: Annotated[Path, typer.Argument(help="A decision log of `ganba serve`.")],
    model: ModelOption = None,
    baseline: Annotated[Path | None, typer.Option(help="A log of good traffic, to compare with and not dev.")] = None,
    window: Annotated[int, typer.Option(min=50, help="How many decisions are compared at a time.")] = 200,
    as_json: JsonOption = False,
) -> None:
    """Say whether the logged scores have moved from dev's. Exit status 1 means that they have."""
    from ganba.runtime.decision_log import LogReader
    from ganba.runtime.drift import FEWEST_DECISIONS, find_drift
    from ganba.runtime.manifest import Manifest
    from ganba.runtime.reference import dev_samples, samples_of
    from ganba.tracking.addresses import locate_bundle

    manifest = Manifest.load(locate_bundle(model))
    readers = [LogReader(path, manifest.id, FEWEST_DECISIONS) for path in (log, baseline) if path]
    reference = samples_of(list(readers[1])) if baseline else dev_samples(manifest)
    windows = find_drift(readers[0], reference, manifest, window)
    if not reference:
        print("This bundle has no dev scores, so only the PAD's rejects are compared. See --baseline.", file=sys.stderr)
    for reader in readers:
        if reader.skipped:
            print(f"{reader.path}: {reader.describe_skipped().strip()}", file=sys.stderr)
    drifted = [one for one in windows if one.drifted]
    if as_json:
        print(json.dumps({"drifted": bool(drifted), "model": manifest.id, "windows": list(map(asdict, windows))}))
    else:
        print(f"Drift in {len(drifted)} of {len(windows)} windows." if drifted else "No drift.")
        for one in (drifted or windows)[-SHOWN_WINDOWS if drifted else -1 :]:
            print(f"\n{one.decisions} decisions from {one.start} to {one.end}")
            print(f"{'':12}{'baseline' if baseline else 'dev':>10}{'log':>10}{'change':>10}{'limit':>10}")
            for row in one.findings:
                figures = "".join(f"{value:10.2f}" for value in (row.reference, row.logged, row.change, row.limit))
                print(f"{row.measure:12}{figures}{'  drifted' * row.drifted}")
    if drifted:
        raise typer.Exit(1)
