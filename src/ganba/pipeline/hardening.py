"""What a defence starts from."""

from pathlib import Path

from ganba.defences import DEFENCES
from ganba.models.pad.detector import Detector
from ganba.pipeline.job import Job
from ganba.pipeline.own_models import new_detector
from ganba.pipeline.subjects import folders_of, load_pad, search_winners
from ganba.settings import RobustSettings


def defence_inputs(job: Job, name: str) -> tuple[list[object], list[Path]]:
    """The settings that it trains with, and the trained models that it reads."""
    params, defence, reads = job.params, DEFENCES[name], folders_of(job)
    used: list[object]
    if defence.is_adaptive:
        starts_trained = params.robust.network in params.trained_elsewhere
        used = [params.robust, params.pad.lcnn_widths, params.telephone_share, params.own.asv is None]
        return used, reads[:1] if starts_trained else []
    used = [params.back_ends[0], params.defence, params.pad.batch_size, params.ganba]
    used += [params.asv, search_winners(job)] if defence.needs_search else []
    used += [params.search] if defence.gradient_attack else []
    return used, reads + ([job.models("students", params.black_box.source)] if defence.needs_student else [])


def starting_pad(job: Job, settings: RobustSettings) -> Detector:
    """One of ours starts afresh, and a pretrained one or the user's own as it was trained."""
    if settings.network in job.params.trained_elsewhere:
        return load_pad(job, job.models("pads", settings.network))
    return new_detector(job.params, settings.network, settings)
