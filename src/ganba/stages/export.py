"""Export the hardened system that did best in the dev audit."""

import json
import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ganba.audio.bands import TELEPHONE
from ganba.audio.pcm import to_float32
from ganba.corpus.labelled.summary import SUMMARY_FILE
from ganba.corpus.rows import bonafide_rows, sample_rows
from ganba.evaluation.audit.plan import Step
from ganba.evaluation.enrolment import lowest_same_speaker
from ganba.evaluation.judge import judge
from ganba.evaluation.measuring import Subject
from ganba.evaluation.results import WORST_CASE, Result, counts_in_worst_case, read_results
from ganba.export.bundle import write_bundle
from ganba.export.tandem import Tandem
from ganba.models.pad.panel import Panel
from ganba.pipeline.job import Job, start_job
from ganba.pipeline.layout import Workspace
from ganba.pipeline.limits import STANDING_KEY, UNKNOWN, WORST
from ganba.pipeline.provenance import provenance
from ganba.pipeline.subjects import load_subject, weights_tags
from ganba.pipeline.telephone import own_bands
from ganba.pipeline.trained_speakers import ABOUT_KEY, training_speakers
from ganba.runtime.reference import SAME_SPEAKER_KEY, describe_dev
from ganba.storage import weights_digest
from ganba.tracking.lineage import HARDENED_MEMBER
from ganba.tracking.runs import PAD_WEIGHTS_TAG

PARITY_CLIPS = 4
TONE_CLIPS = 1000
REPORTED = (
    "eer_pad",
    "eer_asv",
    "miss_pad",
    "miss_tandem",
    "false_accept_pad",
    "false_accept_tandem",
    "false_accept_impostor",
)


@dataclass(frozen=True)
class Contender:
    defence: str
    worst: Result
    is_masked: bool

    def rank(self, most_misses: float) -> tuple[float, ...]:
        """Honest gradients first. Then within the cap on misses the fewest false accepts, or else the fewest misses.

        They are the PAD's own, in the worst case: an attack that happens to lose the speaker is no credit to a defence.
        """
        figures = self.worst.figures
        return self.is_masked, max(figures["miss_pad"], most_misses), figures["false_accept_pad"], figures["eer_pad"]


def run(workspace: Workspace, seed: str) -> None:
    with start_job(workspace, "export", seed) as job, workspace.writing(workspace.root / "export") as folder:
        cap = job.params.export.most_misses
        contenders = [
            Contender(defence, _worst_case(job, defence, "dev"), bool(_audit_notes(job, defence, "dev")["masked"]))
            for defence in job.params.contenders
        ]
        best = min(contenders, key=lambda contender: contender.rank(cap))
        if best.worst.figures["miss_pad"] > cap:
            print(f"No defence misses at most {cap:g} % on dev. Exporting the one that misses least.", file=sys.stderr)
        subject = load_subject(job, best.defence)
        labels, board = subject.labels, subject.board
        bands = list(dict.fromkeys([*own_bands(job.corpus), *([TELEPHONE] if subject.telephone else [])]))
        about: dict[str, Any] = provenance(workspace) | {
            "pad": labels.pad,
            "asv": labels.asv,
            "defence": labels.defence,
        }
        about["source"] = job.params.corpus.source
        if (labelled := workspace.data("corpus", SUMMARY_FILE)).exists():
            about["labelled"] = json.loads(labelled.read_bytes())
        about["neural_spoofs"] = job.params.neural_spoofs
        if isinstance(subject.pad, Panel):
            about[HARDENED_MEMBER] = {PAD_WEIGHTS_TAG: weights_digest(subject.pad.members[0])}
        about["audit"] = best.worst.labels.setting
        about |= _audit_notes(job, best.defence, "eval")
        about[ABOUT_KEY] = training_speakers(job)
        about["embedder"] = board.verifier.embedder.name
        for split in ("dev", "eval"):
            about[split] = _reported(judge(labels, board, split=split).figures)
            about[f"{split}_worst_case"] = _reported(_worst_case(job, best.defence, split).figures)
        dev, genuine = board.score("dev"), bonafide_rows(job.corpus, "dev", TONE_CLIPS)
        about |= weights_tags(subject) | describe_dev(
            board.calibration.apply(dev.bonafide),
            dev.asv_of("target"),
            (to_float32(job.corpus.audio[row]) for row in genuine),
        )
        clips = [to_float32(job.corpus.audio[row]) for row in sample_rows(job.corpus.rows("dev"), PARITY_CLIPS)]
        about[STANDING_KEY] = {
            band: _standing(job, each) for band, each in zip(bands, subject.in_each_band(), strict=False)
        }
        about[SAME_SPEAKER_KEY] = lowest_same_speaker(board)
        points = dict.fromkeys(bands, board.operating_point) | (
            {TELEPHONE: subject.telephone[1]} if subject.telephone else {}
        )
        write_bundle(folder, Tandem(subject.pad, board.verifier, labels.asv, points), about, clips)


def _standing(job: Job, subject: Subject) -> dict[str, Any]:
    results = read_results(job.results("audit", f"{subject.labels.defence}-dev", subject.labels.band))
    counted = [one for one in results[1:-1] if counts_in_worst_case(one.labels.attack, one.labels.epsilon)]
    worst = max(counted, key=lambda one: (one.figures["false_accept_tandem"], one.figures["eer_pad"])).labels
    plain, kept = judge(subject.labels, subject.board, split="dev"), (*REPORTED, UNKNOWN.figure, WORST.figure, "spoofs")
    sides = {"plain": plain.figures, "worst": results[-1].figures}
    figures = {side: {name: found[name] for name in kept if name in found} for side, found in sides.items()}
    return figures | {"worst_attack": str(Step(worst.attack, worst.epsilon))}


def _worst_case(job: Job, defence: str, split: str) -> Result:
    results = read_results(job.results("audit", f"{defence}-{split}"))
    return next(result for result in results if result.labels.attack == WORST_CASE)


def _audit_notes(job: Job, defence: str, split: str) -> dict[str, list[str]]:
    return json.loads(job.results("audit", f"{defence}-{split}", "audit.json").read_bytes())


def _reported(figures: Mapping[str, float]) -> dict[str, float]:
    return {name: figures[name] for name in REPORTED if math.isfinite(figures[name])}
