"""Train `ganba-robust` with some of its parameters changed, and audit each version on the dev split.

    python -m benchmarks.ablations WORKSPACE "steps=1500" "steps=1500 blurred_share=0"

The workspace is a finished one. Prints a Markdown row of PAD EERs for each version.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from ruamel.yaml import YAML

from ganba.corpus.rows import held_out_rows, per_row
from ganba.evaluation.audit.plan import REFERENCE, choose
from ganba.evaluation.measuring import Subject
from ganba.evaluation.results import REFERENCE_ATTACKS, Labels
from ganba.features.batches import over_clips
from ganba.metrics.curves import eer
from ganba.models.pad.detector import Detector
from ganba.pipeline.auditing import new_audit
from ganba.pipeline.hardening import starting_pad
from ganba.pipeline.job import Job, start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.pools import robust_pools
from ganba.pipeline.subjects import load_board
from ganba.settings import AuditSettings
from ganba.training.robust import train_robust

AUDIT = AuditSettings(
    spoofs=64,
    pgd_steps=10,
    restarts=1,
    generators=1,
    generator_steps=300,
    filter_steps=300,
    queries=1,
    epsilons=(1.0,),
    waveform_budgets=(),
)


def train(job: Job, changes: str) -> Detector:
    values = {key: YAML().load(value) for key, value in (change.split("=") for change in changes.split())}
    settings = replace(job.params.robust_settings, **values)
    trainer = job.trainer("harden_ganba-robust")
    return train_robust(
        trainer.new(lambda: starting_pad(job, settings)), job.crops, robust_pools(job, settings), settings, trainer
    )


def dev_eers(job: Job, pad: Detector) -> list[float]:
    rows = held_out_rows(job.corpus)
    board = load_board(job, per_row(over_clips(pad.score, job.corpus.audio, rows, job.device, ""), rows, job.corpus))
    audit, dev = (
        new_audit(job, Subject(Labels(pad.spec.architecture, board.back_end), pad, board), AUDIT),
        board.score("dev"),
    )
    findings = audit.carry_out(choose(audit.attacker, [REFERENCE, "gain-pgd=2"]), "dev")
    scores = {(found.labels.attack, found.labels.epsilon): found.changed.pad_scores for found in findings}
    return [
        eer(dev.bonafide, spoofs) for spoofs in (dev.spoof, *map(scores.get, (*REFERENCE_ATTACKS, ("gain-pgd", 2))))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("versions", nargs="+", help="changes to the section robust, such as 'steps=500 epsilon=2'")
    options = parser.parse_args()
    print(
        "| Changes | No attack | Waveform | 1 dB | Generator | Filter | Padding | 2 dB | Minutes |\n|---|" + "---:|" * 8
    )
    with start_command(Workspace(options.workspace), "ablations") as job:
        for changes in options.versions:
            started = time.perf_counter()
            pad = train(job, changes)
            minutes = (time.perf_counter() - started) / 60
            print(f"| {changes} |", *(f"{value:.1f} |" for value in (*dev_eers(job, pad), minutes)), flush=True)


if __name__ == "__main__":
    main()
