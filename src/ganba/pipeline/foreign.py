"""A countermeasure from outside the pipeline, set up on the workspace's corpus for an audit."""

from pathlib import Path

import numpy as np
import torch

from ganba.attacks.waveform import Hear
from ganba.evaluation.attacking import spoof_rows
from ganba.evaluation.audit.external import has_gradients, hear_module, hear_onnx
from ganba.evaluation.audit.probes import QUICK_BONAFIDE
from ganba.evaluation.audit.victim import Victim
from ganba.evaluation.results import Labels
from ganba.evaluation.scoring import held_out_rows, over_clips, per_row, sample_rows
from ganba.evaluation.tandem import Tandem
from ganba.evaluation.thresholds import Thresholds
from ganba.export.weights import load_bundle_networks
from ganba.features.clips import batch_positions, load_audio
from ganba.pipeline.job import Job
from ganba.pipeline.systems import load_tandem
from ganba.tracking.addresses import locate_bundle


def load_victim(job: Job, model: str, spoofs: int | None) -> Victim:
    """`model` is a bundle, a registry address, an ONNX file or `module:function`."""
    if model.lower().endswith(".onnx"):
        return _external(job, hear_onnx(Path(model)), Path(model).stem, spoofs)
    if ":" in model and not model.startswith("models:") and not Path(model).exists():
        return _external(job, hear_module(model, job.device), model, spoofs)
    return bundle_victim(job, locate_bundle(model))


def bundle_victim(job: Job, folder: Path) -> Victim:
    """At the bundle's own thresholds, whichever corpus those came from."""
    bundle, corpus = load_bundle_networks(folder), job.corpus
    pad, verifier = bundle.pad.to(job.device), bundle.verifier.to(job.device)
    rows = held_out_rows(corpus, with_enrolment=True)
    table = over_clips(
        lambda clips: torch.cat([pad.score(clips)[:, None], verifier.embed(clips)], 1),
        corpus.audio,
        rows,
        job.device,
        "scoring",
    )
    table = per_row(table, rows, corpus)
    tandem = Tandem(corpus, table[:, 0], verifier, bundle.back_end, table[:, 1:])
    tandem.deployed_thresholds = Thresholds(bundle.calibration.threshold, bundle.asv_threshold)
    return Victim.of(Labels(pad.spec.architecture, bundle.back_end, defence=bundle.about["defence"]), tandem, pad)


@torch.no_grad()
def _external(job: Job, hear: Hear, name: str, spoofs: int | None) -> Victim:
    """In tandem with the workspace's ASV, at thresholds from its dev split. A quick audit scores only a sample."""
    corpus, count = job.corpus, None if spoofs is None else max(spoofs, QUICK_BONAFIDE)
    heard = np.zeros(len(corpus), bool)
    for split in ("dev", "eval"):
        rows = corpus.rows(split)
        heard[sample_rows(rows[corpus.is_bonafide[rows]], count)] = heard[spoof_rows(corpus, split, count)] = True
    rows, scores = np.flatnonzero(heard), np.full(len(corpus), np.nan, np.float32)
    for positions in batch_positions(corpus.audio, rows, job.device, "scoring"):
        scores[rows[positions]] = hear(load_audio(corpus.audio, rows[positions], job.device)).cpu().numpy()
    tandem = load_tandem(job, scores, job.params.back_ends[0])
    tandem.heard = heard
    # The name goes into file names, so it keeps only plain characters.
    plain = "".join(c if c.isalnum() else "-" for c in name)[-40:]
    differentiable = has_gradients(hear, load_audio(corpus.audio, rows[:1], job.device))
    return Victim(Labels(plain, tandem.back_end), tandem, hear, has_gradients=differentiable)
