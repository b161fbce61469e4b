"""Cross-database evaluation: the workspace's PADs on a corpus that they were not trained for."""

import os
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from ganba.corpus.corpus import Corpus
from ganba.corpus.external import read_external
from ganba.corpus.ingest import ingest
from ganba.metrics.curves import accept_rate, eer
from ganba.metrics.writing import write_cm_scores
from ganba.pipeline.detectors import score_with_every_pad
from ganba.pipeline.job import start_command
from ganba.pipeline.layout import Workspace


def evaluate_elsewhere(workspace: Workspace, protocol: Path, audio: Path) -> list[dict[str, object]]:
    """A row per PAD. Thresholds stay those of the workspace's dev split. Score files go to `audits/`."""
    listing = read_external(protocol, audio)
    mark = zlib.crc32(protocol.read_bytes() + os.fsencode(audio.resolve()))
    rows: list[dict[str, object]] = []
    with (
        start_command(workspace, "cross-corpus") as job,
        workspace.writing(workspace.root / "audits" / f"corpus-{protocol.stem}-{mark:08x}") as folder,
        TemporaryDirectory(dir=workspace.scratch) as decoded,
    ):
        ingest(listing, Path(decoded))
        other = Corpus(Path(decoded))
        for labels, tandem, scores in score_with_every_pad(job, other.audio):
            bonafide, spoof, threshold = (
                scores[other.is_bonafide],
                scores[~other.is_bonafide],
                tandem.calibration.threshold,
            )
            figures = {
                "eer_pad": eer(bonafide, spoof),
                "miss_pad": 100 - 100 * accept_rate(bonafide, threshold),
                "false_accept_pad": 100 * accept_rate(spoof, threshold),
            }
            write_cm_scores(folder / f"{labels.name}.cm.txt", other.names, other.attacks, other.is_bonafide, scores)
            params = {"protocol": protocol.name, "corpus_hash": other.fingerprint}
            with job.tracker.run(f"cross_corpus_{labels.name}", labels.tags(), params) as run:
                run.log(0, figures)
            rows.append({"pad": labels.pad, "defence": labels.defence, "setting": labels.defence_setting, **figures})
    return rows
