"""Every system without an attack: each PAD with each back end, and each defence."""

import numpy as np

from ganba.evaluation.results import Labels
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.model_files import PAD_SCORES
from ganba.pipeline.recording import Recorder
from ganba.pipeline.systems import load_systems, load_tandem


def run(workspace: Workspace, seed: str) -> None:
    with start_job(workspace, "evaluate", seed) as job, workspace.writing(job.results("unattacked")) as folder:
        params, recorder = job.params, Recorder(job, folder)
        pairs = [Labels(pad, back_end) for pad in params.pads for back_end in params.back_ends]
        for labels in [*pairs, *(Labels(pad, params.back_ends[0]) for pad in params.classical.pads)]:
            recorder.add(labels, load_tandem(job, np.load(job.models("pads", labels.pad, PAD_SCORES)), labels.asv))
        for defence in params.all_defences:
            for system in load_systems(job, defence):
                recorder.add(system.labels, system.tandem)
