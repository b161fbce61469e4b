"""Every system without an attack: each PAD with each back end, each defence, and the classical paper's studies."""

from functools import partial

import numpy as np

from ganba.evaluation.results import Labels
from ganba.pipeline.job import start_job
from ganba.pipeline.layout import ORGANISERS_SCORES, PAD_SCORES, Workspace
from ganba.pipeline.recording import Recorder
from ganba.pipeline.studies import STUDIES
from ganba.pipeline.subjects import load_board, load_subjects


def run(workspace: Workspace, seed: str) -> None:
    with (
        start_job(workspace, "evaluate", seed) as job,
        job.writing(job.results("unattacked")) as folder,
        job.writing(job.results("studies")) as studies,
    ):
        params, recorder = job.params, Recorder(job, folder)
        pairs = [Labels(pad, back_end) for pad in params.pads for back_end in params.back_ends]
        for labels in [*pairs, *(Labels(pad, params.back_ends[0]) for pad in params.classical.pads)]:
            recorder.add(labels, load_board(job, np.load(job.models("pads", labels.pad, PAD_SCORES)), labels.asv))
        for defence in params.all_defences:
            for subject in load_subjects(job, defence):
                recorder.add(subject.labels, subject.board)
        used = (params.pads, params.back_ends[0], params.classical.pads, params.classical.settings)
        for name in params.classical.studies:
            study, folders = STUDIES[name]
            reads = [*map(job.models, folders), workspace.data("corpus", ORGANISERS_SCORES)]
            job.part(studies / name, used, reads, partial(study, job))
