"""The reference audit's two PGDs, beside a loop that gives every clip every step. Both must find the same rates."""

import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.timing import Inputs, Row
from ganba.evaluation.audit.attacker import ATTACKS, FULL_SETTINGS
from ganba.evaluation.audit.audit import Audit
from ganba.evaluation.audit.plan import Step
from ganba.evaluation.judge import judge
from ganba.evaluation.measuring import Subject, measure
from ganba.evaluation.results import NONE
from ganba.evaluation.scoreboard import Changed
from ganba.pipeline.job import start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.subjects import load_subject

SPOOFS = 16


def rows(inputs: Inputs) -> Iterator[Row]:
    with start_command(Workspace(inputs.workspace), "audit") as job:
        for subject in (load_subject(job, defence) for defence in (NONE, job.params.contenders[0])):
            audit = Audit(subject, replace(FULL_SETTINGS, spoofs=SPOOFS), job.crops, subject.pad, job.trainer("audit"))
            yield from (_compare(audit, Step(name, ATTACKS[name].usual)) for name in ("waveform-pgd", "gain-pgd"))


def _compare(audit: Audit, step: Step) -> Row:
    (attack,), subject, started = audit.attacker.attacks(*step), audit.subject, time.perf_counter()
    (plain,) = measure(attack, audit.attacker.victim_of(step.name), subject.board.corpus, audit.rows("dev"))
    between = time.perf_counter()
    *_, ours = audit.carry_out([step], "dev")
    taken, note = time.perf_counter() - between, f"{_rates(subject, ours.changed)}, against {_rates(subject, plain)}"
    title, size = f"Auditing `{step.name}`", f"{SPOOFS} spoofs, `{subject.labels.pad}`"
    return Row(title, "Python", size, taken, "every step", between - started, f"Accepts and EER {note}")


def _rates(subject: Subject, changed: Changed) -> str:
    figures = judge(subject.labels, subject.board, changed, "dev").figures
    return f"{figures['false_accept_pad']:.1f} and {figures['eer_pad']:.1f}"
