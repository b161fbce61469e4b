"""Train `ganba-robust` with some of its parameters changed, and audit each version on the dev split.

    python -m benchmarks.ablations WORKSPACE "steps=1500" "steps=1500 blurred_share=0"

The workspace is a finished one. Prints a Markdown row of PAD EERs for each version.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from ruamel.yaml import YAML

from ganba.corpus.store import PackedStore
from ganba.evaluation.audit.plan import REFERENCE, carry_out, choose
from ganba.evaluation.audit.victim import Victim
from ganba.evaluation.pad_scores import score_held_out
from ganba.evaluation.results import REFERENCE_ATTACKS, Labels
from ganba.metrics.curves import eer
from ganba.models.pad.detector import Pad, PadSpec
from ganba.pipeline.job import Job, start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.stages.audit import new_audit
from ganba.pipeline.systems import load_tandem
from ganba.settings import AuditSettings
from ganba.training.robust import train_robust

AUDIT = AuditSettings(
    spoofs=64,
    pgd_steps=10,
    restarts=1,
    generators=1,
    generator_steps=300,
    filter_steps=1,
    queries=1,
    epsilons=(1.0,),
    waveform_budgets=(),
)


def train(job: Job, changes: str) -> Pad:
    values = {key: YAML().load(value) for key, value in (change.split("=") for change in changes.split())}
    settings = replace(job.params.robust, **values)
    spec = PadSpec(settings.network, settings.window_frames, job.params.pad.lcnn_widths, settings.floor_decibels)
    coded = [PackedStore(job.workspace.data("coded"))]
    return train_robust(spec, job.crops, coded, settings, job.trainer("harden_ganba-robust"))


def dev_eers(job: Job, pad: Pad) -> list[float]:
    labels = Labels(pad.spec.architecture, job.params.back_ends[0])
    tandem = load_tandem(job, score_held_out(pad, job.corpus, job.device), labels.asv)
    audit, dev = new_audit(job, Victim.of(labels, tandem, pad), AUDIT), tandem.score("dev")
    findings = carry_out(audit, choose(audit, [REFERENCE, "pgd=1"]), "dev")
    scores = {(found.labels.attack, found.labels.epsilon): found.changed.pad_scores for found in findings}
    return [eer(dev.bonafide, spoofs) for spoofs in (dev.spoof, *map(scores.get, (*REFERENCE_ATTACKS, ("pgd", 1))))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("versions", nargs="+", help="changes to the section robust, such as 'steps=500 epsilon=2'")
    options = parser.parse_args()
    print("| Changes | No attack | Waveform | ε = 0.1 | Generator | ε = 1 | Minutes |\n|---|" + "---:|" * 6)
    with start_command(Workspace(options.workspace), "ablations") as job:
        for changes in options.versions:
            started = time.perf_counter()
            pad = train(job, changes)
            minutes = (time.perf_counter() - started) / 60
            print(f"| {changes} |", *(f"{value:.1f} |" for value in (*dev_eers(job, pad), minutes)), flush=True)


if __name__ == "__main__":
    main()
