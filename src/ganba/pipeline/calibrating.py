"""`ganba calibrate`: the same networks at another operating point, as a new bundle."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ganba import SAMPLE_RATE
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
from ganba.pipeline.telephone import LEAST_BAND_SHARE
from ganba.pipeline.trained_speakers import hashed, leave_out, left_out_rows
from ganba.runtime.manifest import Manifest
from ganba.runtime.recording import CLIP_SECONDS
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
            hashes = np.array(list(map(hashed, corpus.speakers.tolist())))
            is_left_out = leave_out(corpus, hashes, manifest, ["dev"], "the labelled audio")
        else:
            job = stack.enter_context(start_command(Workspace.here(), "calibrate"))
            corpus, device, is_left_out = job.corpus, job.device, left_out_rows(job, manifest, ["dev"])
        boards: dict[str, Scoreboard] = {}
        for whole in shipped_boards(tandem, corpus, ("dev",), is_left_out, device):
            boards |= dict(_by_band(whole, tandem))
            # Simulated calls stand in only for a dev split that has no real ones.
            if labelled or TELEPHONE in boards:
                break
        for band, board in boards.items():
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
    corpus = Corpus(folder)
    if len(long := np.flatnonzero(corpus.audio.lengths > CLIP_SECONDS * SAMPLE_RATE)):
        raise InputError(
            f"{len(long)} of the recordings, among them {corpus.names[long[0]]}, last over {CLIP_SECONDS} s. "
            "Thresholds are set on clips, so cut them to the customer's utterances."
        )
    return corpus


def _by_band(board: Scoreboard, tandem: Tandem) -> Iterator[tuple[str, Scoreboard]]:
    """Each band that it has more than stray clips of. If both are served, the other's clips are left out."""
    is_scored = ~np.isnan(board.pad_scores)
    for band, is_inside in ((WIDE, ~board.is_telephone), (TELEPHONE, board.is_telephone)):
        share = is_inside[is_scored].mean()
        if band not in tandem.points and share > 0.5:
            raise InputError(f"This audio is in the {band} band, which the bundle does not serve.")
        if band in tandem.points and share >= LEAST_BAND_SHARE:
            part = copy.copy(board)
            part.is_left_out = board.is_left_out | (~is_inside & (board.alignment is not None))
            yield band, part


def _without_thresholds(about: dict[str, Any]) -> dict[str, Any]:
    """The rates at the earlier thresholds no longer hold. The EERs do."""
    eers = {
        key: {name: rate for name, rate in about[key].items() if name.startswith("eer")}
        for key in COLUMNS
        if key in about
    }
    return {key: value for key, value in about.items() if key != STANDING_KEY} | eers
