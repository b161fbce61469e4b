"""The systems that earlier stages trained: storing them, and loading them again."""

import json
import shutil
from pathlib import Path

import numpy as np

from ganba.corpus.rows import held_out_rows, per_row
from ganba.defences import DEFENCES
from ganba.evaluation.measuring import Subject
from ganba.evaluation.panels import seat_panel
from ganba.evaluation.results import NONE, PAPER, SEARCHED, Labels
from ganba.evaluation.scoreboard import Scoreboard
from ganba.evaluation.thresholds import OperatingPoint
from ganba.features.batches import over_clips
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Detector
from ganba.models.pad.loading import load_detector
from ganba.models.pad.panel import Panel
from ganba.pipeline.job import Job
from ganba.pipeline.layout import ASV_WEIGHTS, CALL_EMBEDDINGS, CALL_SCORES, EMBEDDINGS, PAD_SCORES, PAD_WEIGHTS
from ganba.pipeline.own_models import own_code
from ganba.pipeline.speakers import over_calls
from ganba.storage import weights_digest
from ganba.tracking.runs import ASV_WEIGHTS_TAG, PAD_WEIGHTS_TAG


def store_pad(job: Job, pad: Detector, folder: Path, is_for_calls: bool = False) -> None:
    rows = held_out_rows(job.corpus)
    pad.save(folder / PAD_WEIGHTS)
    job.tag_weights(PAD_WEIGHTS_TAG, pad)
    scores = over_clips(pad.score, job.corpus.audio, rows, job.device, "scoring")
    np.save(folder / PAD_SCORES, per_row(scores, rows, job.corpus))
    if is_for_calls and job.calls:
        np.save(folder / CALL_SCORES, over_calls(job, pad.score))
    if pad.spec.address:
        note_own_code(job, folder, "pads", pad.spec.architecture)


def note_own_code(job: Job, folder: Path, *name: str) -> None:
    """Whatever reads these weights runs the user's code too, so a change of that code must show beside them."""
    shutil.copyfile(job.workspace.data("inputs", *name), folder / "source.sha256")


def load_pad(job: Job, folder: Path) -> Detector:
    return load_detector(folder / PAD_WEIGHTS, own_code(job.params)).to(job.device)


def load_board(
    job: Job, pad_scores: np.ndarray, back_end: str | None = None, asv: Path | None = None, is_strict: bool = False
) -> Scoreboard:
    asv = asv or job.models("asv")
    verifier = Verifier.load(asv / ASV_WEIGHTS, own_code(job.params)).to(job.device)
    embeddings = np.load(asv / EMBEDDINGS, mmap_mode="r")
    return Scoreboard(job.corpus, pad_scores, verifier, back_end or job.params.back_ends[0], embeddings, is_strict)


def folders_of(job: Job, defence: str = NONE) -> list[Path]:
    """The PAD's, the ASV's and any companions': all that `load_subjects` reads."""
    pad = job.models("pads", job.params.pads[0]) if defence == NONE else job.models("defences", defence)
    return [pad, job.models("asv"), *(job.models("pads", name) for name in job.params.companions_of(defence))]


def load_subjects(job: Job, defence: str = NONE) -> list[Subject]:
    """The first PAD and back end under a defence, and then any version of it with a searched training ε."""
    (folder, _, *companions), how, subjects = folders_of(job, defence), DEFENCES.get(defence), []
    versions = [(SEARCHED if how and how.needs_search else PAPER, folder)]
    versions += [(SEARCHED, folder / SEARCHED)] if (folder / SEARCHED).exists() else []
    for setting, path in versions:
        own_asv = path if (path / ASV_WEIGHTS).exists() else None
        board = load_board(job, np.load(path / PAD_SCORES), None, own_asv, bool(how and how.strict_threshold))
        members = [load_pad(job, each) for each in (path, *companions)]
        pad, calls = members[0], _call_boards(job, board, members, [path, *companions])
        if companions:
            pad = panel = Panel(members).to(job.device).eval()
            board = seat_panel(panel, [board, *(board.with_scores(np.load(each / PAD_SCORES)) for each in companions)])
            calls = calls and [seat_panel(panel, calls, is_telephone=True)]
        labels = Labels(pad.spec.architecture, board.back_end, defence=defence, defence_setting=setting)
        subjects.append(Subject(labels, pad, board, _aligned(calls[0], board) if calls else None))
    return subjects


def _call_boards(job: Job, board: Scoreboard, pads: list[Detector], folders: list[Path]) -> list[Scoreboard]:
    """One for each PAD, or none unless the first of them and the ASV were trained for calls."""
    embeddings = job.models("asv", CALL_EMBEDDINGS)
    if not (job.calls and embeddings.exists() and (folders[0] / CALL_SCORES).exists()):
        return []
    voices, boards = np.load(embeddings), []
    for pad, folder in zip(pads, folders, strict=True):
        scores = np.load(folder / CALL_SCORES) if (folder / CALL_SCORES).exists() else over_calls(job, pad.score)
        boards.append(Scoreboard(job.calls, scores, board.verifier, board.back_end, voices, board.strict_threshold))
    return boards


def _aligned(calls: Scoreboard, wide: Scoreboard) -> tuple[Scoreboard, OperatingPoint]:
    """The board of the calls as a bundle would judge them, and the operating point that they have by themselves."""
    point, main = calls.operating_point, wide.operating_point
    alignment = point.alignment_to(main)
    aligned = calls.with_scores(alignment.pad(calls.pad_scores, 1))
    aligned.is_telephone[:] = True
    for board in (wide, aligned):
        board.adopt(main, alignment)
    return aligned, point


def load_subject(job: Job, defence: str = NONE) -> Subject:
    return load_subjects(job, defence)[0]


def weights_tags(subject: Subject) -> dict[str, str]:
    return {PAD_WEIGHTS_TAG: weights_digest(subject.pad), ASV_WEIGHTS_TAG: weights_digest(subject.board.verifier)}


def search_winners(job: Job) -> dict[str, float]:
    """`alpha`, `beta` and `epsilon`."""
    return json.loads(job.results("search", "winners.json").read_bytes())
