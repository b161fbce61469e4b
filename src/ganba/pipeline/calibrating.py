"""`ganba calibrate`: the same networks at another operating point, as a new bundle."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ganba.audio.bands import TELEPHONE, WIDE
from ganba.audio.pcm import to_float32
from ganba.corpus.corpus import Corpus
from ganba.corpus.ingest import ingest
from ganba.corpus.labelled.joining import join
from ganba.corpus.labelled.reading import read_labelled
from ganba.corpus.listing import Listing
from ganba.device import pick_device
from ganba.errors import InputError
from ganba.evaluation.operating import Aim, Attempts, calibrate
from ganba.evaluation.scoreboard import Scoreboard
from ganba.export.bundle import write_bundle
from ganba.export.tandem import Tandem
from ganba.models.alignment import Alignment
from ganba.pipeline.job import start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.limits import STANDING_KEY
from ganba.pipeline.named_models import load_model
from ganba.pipeline.shipped import shipped_boards
from ganba.pipeline.trained_speakers import ABOUT_KEY, hashed, left_out_rows
from ganba.runtime.manifest import Manifest
from ganba.tracking.model_card import CALIBRATED_KEY, COLUMNS

PARITY_CLIPS = 2


def calibrate_bundle(
    model: str | None, trust: Sequence[str], aim: Aim, labelled: Sequence[Path], out: Path
) -> dict[str, Any]:
    """Returns the new bundle's thresholds, and its rates in each band that the data has."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists. Choose another --out, or remove it.")
    loaded = load_model(model, trust)
    if (tandem := loaded.tandem) is None or loaded.bundle is None:
        raise InputError(f"{model} is a PAD alone. Only a bundle has thresholds to set.")
    manifest, points, rates = Manifest.load(loaded.bundle), dict(tandem.points), {}
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix=".ganba-", dir=out.absolute().parent)))
        if labelled:
            corpus, device = _ingested(labelled, scratch / "labelled"), pick_device()
            is_left_out = np.isin(list(map(hashed, corpus.speakers.tolist())), manifest.about.get(ABOUT_KEY, []))
        else:
            job = stack.enter_context(start_command(Workspace.here(), "calibrate"))
            corpus, device, is_left_out = job.corpus, job.device, left_out_rows(job, manifest, ["dev"])
        for board in shipped_boards(tandem, corpus, ("dev",), is_left_out, device):
            band = _band_of(board, tandem)
            attempts = Attempts.of(board.score("dev"), corpus.clusters, board.is_refused)
            chosen, rates[band] = calibrate(attempts, aim, board.deployed_thresholds)
            moved = (band == TELEPHONE and board.alignment) or Alignment()
            calibration = replace(points[band].calibration, threshold=(chosen.pad - moved.pad_offset) / moved.pad_scale)
            points[band] = replace(points[band], calibration=calibration, asv_threshold=chosen.asv - moved.asv_offset)
        record = asdict(aim) | {"on": "labelled audio" if labelled else "dev", "from": manifest.id}
        record["rates"] = {band: {name: asdict(rate) for name, rate in found.items()} for band, found in rates.items()}
        clips = [to_float32(corpus.audio[row]) for row in corpus.rows("dev")[:PARITY_CLIPS]]
        (folder := scratch / "bundle").mkdir()
        about = _without_thresholds(manifest.about) | {CALIBRATED_KEY: record}
        write_bundle(folder, Tandem(tandem.pad, tandem.verifier, tandem.back_end, points), about, clips)
        folder.replace(out)
    new = Manifest.load(out)
    return {"model": new.id, "pad_threshold": new.pad_threshold, "asv_threshold": new.asv_threshold} | record


def _ingested(paths: Sequence[Path], folder: Path) -> Corpus:
    recordings = [replace(one, split="dev") for one in read_labelled([path.absolute() for path in paths])]
    folder.mkdir()
    ingest(join(Listing(()), recordings, {}), folder)
    return Corpus(folder)


def _band_of(board: Scoreboard, tandem: Tandem) -> str:
    band = TELEPHONE if board.is_telephone[~np.isnan(board.pad_scores)].mean() >= 0.5 else WIDE
    if band not in tandem.points:
        raise InputError(f"This audio is in the {band} band, which the bundle does not serve.")
    return band


def _without_thresholds(about: dict[str, Any]) -> dict[str, Any]:
    """The rates at the earlier thresholds no longer hold. The EERs do."""
    eers = {
        key: {name: rate for name, rate in about[key].items() if name.startswith("eer")}
        for key in COLUMNS
        if key in about
    }
    return {key: value for key, value in about.items() if key != STANDING_KEY} | eers
