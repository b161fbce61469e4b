"""Export the hardened system as a bundle."""

from ganba.audio.pcm import to_float32
from ganba.evaluation.judge import judge
from ganba.evaluation.scoring import sample_rows
from ganba.export.bundle import write_bundle
from ganba.stages.job import start_job
from ganba.stages.provenance import provenance
from ganba.stages.systems import load_system
from ganba.workspace.layout import Workspace

PARITY_CLIPS = 4


def run(workspace: Workspace, seed: str) -> None:
    with start_job(workspace, "export", seed) as job, workspace.writing(workspace.root / "export") as folder:
        system = load_system(job, job.params.defences[0])
        labels, tandem = system.labels, system.tandem
        about = provenance(workspace) | {
            "pad": labels.pad,
            "asv": labels.asv,
            "defence": labels.defence,
            "dev": {k: v for k, v in judge(labels, tandem, split="dev").figures.items() if v == v},
        }
        clips = [to_float32(job.corpus.audio[row]) for row in sample_rows(job.corpus.rows("dev"), PARITY_CLIPS)]
        threshold = tandem.deployed_thresholds.asv
        write_bundle(folder, system.pad, tandem.calibration, system.verifier, labels.asv, threshold, about, clips)
