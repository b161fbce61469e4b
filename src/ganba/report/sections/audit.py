"""The audit: attacks that adapt to each defence, and harmless changes that should make no difference."""

from collections.abc import Iterable, Sequence

from ganba.defences import DEFENCES
from ganba.evaluation.results import (
    NONE,
    ON_SPECTROGRAMS,
    QUICK_AUDIT,
    REFERENCE_ATTACKS,
    WORST_CASE,
    Labels,
    Result,
    counts_in_worst_case,
)
from ganba.report import names
from ganba.report.blocks import Blocks, Caution, Paragraph, Picture, Table
from ganba.report.cells import MISSING, basis, cell, outcome_table
from ganba.report.charts import Series, sweep_chart
from ganba.report.evidence import AUDIT_DEV, AUDIT_EVAL, Evidence
from ganba.report.outcomes import Outcome

WORST_CASE_NOTE = (
    "The audit's worst case takes, for each clip, the worst of its attacks that are audio and within the reference "
    "budgets. A larger budget can do more."
)
_SWEEPS = {"pgd": "PGD on the spectrogram", "gain-pgd": "PGD on gains, in dB", "waveform-pgd": "PGD on the waveform"}


def audit(evidence: Evidence) -> Blocks:
    yield from _cautions(evidence)
    evaluated = evidence.outcomes.where(AUDIT_EVAL)
    attacks = sorted((o for o in evaluated if o.labels.threat != NONE or o.labels.attack == NONE), key=_row_order)
    if attacks:
        yield Paragraph(
            f"Each defence faces attacks made for it. {WORST_CASE_NOTE} On the spectrogram, ε is in natural log power; "
            "on the waveform, it is a fraction of the clip's RMS. A name that ends in -audio is the attacked "
            "spectrogram turned back into sound. Rows beyond the gate are no part of the worst case: they are not "
            "audio, exceed its budgets, or use the victim's own speech."
        )
    tried = dict.fromkeys(outcome.labels.attack for outcome in attacks if outcome.labels.attack in names.EXPLANATIONS)
    yield Table("The attacks", ["Attack", "What it is"], [[name, names.EXPLANATIONS[name]] for name in tried], 2)
    on_audio = [outcome for outcome in attacks if outcome.labels.attack not in ON_SPECTROGRAMS]
    for title, outcomes, figures in (
        ("PAD EER (%)", attacks, ["eer_pad"]),
        ("spoofs accepted by the PAD / by the whole system (%)", attacks, ["false_accept_pad", "false_accept_tandem"]),
        (
            "known / unknown methods accepted by the whole system (%)",
            attacks,
            ["false_accept_tandem_seen", "false_accept_tandem_unseen"],
        ),
        ("the attacker's cost, as the signal-to-change ratio that passes half (dB)", attacks, ["signal_to_change"]),
        ("the change's RMS, as a share of the clip's", on_audio, ["perturbation_rms"]),
        ("the cosine between the speaker before and after", attacks, ["speaker_cosine"]),
    ):
        yield _by_defence(evidence, f"Attacks by defences: {title}", "Attack", outcomes, figures)
    yield _paired(evidence)
    curves = {title: _curves(evidence, attack) for attack, title in _SWEEPS.items()}
    if panels := [(title, "eer_pad", series) for title, series in curves.items() if series]:
        yield Picture(
            "audit-budgets",
            "The PAD's EER as the attack's budget grows. A curve that falls suggests a failing attack "
            "rather than a robust PAD. Bands are 95 % bootstrap intervals.",
            sweep_chart(panels, {}),
        )
    harmless = list(evaluated.where(threat=NONE))
    yield _by_defence(evidence, "Harmless changes: bona fide speech rejected (%)", "Change", harmless, ["miss_pad"])
    yield outcome_table(
        "Worst cases on the dev split (%)",
        evidence.outcomes.where(AUDIT_DEV, attack=WORST_CASE),
        [("Defence", names.defence_of)],
        ["false_accept_tandem", "false_accept_pad", "eer_pad", "miss_pad"],
        f"Seed {evidence.params.seeds[0]}'s figures chose the exported system: "
        f"{names.defence(evidence.shipped['defence'])}. Of the defences that reject at most "
        f"{evidence.params.export.most_misses:g} % of bona fide speech, the one that accepts the fewest spoofs wins. "
        "If none does, the one that rejects least wins. One whose gradients are masked comes last. "
        "Each is at its own deployed threshold, which is stricter for "
        f"{' and '.join(defence.title for defence in DEFENCES.values() if defence.strict_threshold)}.",
    )


def _paired(evidence: Evidence) -> Table:
    evaluated, rows = evidence.outcomes.where(AUDIT_EVAL), []
    for attack, epsilon in (*REFERENCE_ATTACKS, (WORST_CASE, None)):
        attacked = evaluated.where(attack=attack, epsilon=epsilon)
        exported = attacked.first(defence=evidence.shipped["defence"])
        for outcome in attacked:
            others = (evaluated.first(attack=NONE, defence=outcome.labels.defence), exported)
            gaps = [_gap(outcome.results[0], other.results[0]) if other else MISSING for other in others]
            rows.append([names.attack_of(outcome.labels), _heading(evidence, outcome), *gaps])
    return Table(
        "Reference attacks: differences in PAD EER (points)",
        ["Attack", "Defence", "Above itself unattacked", "Above the exported system"],
        rows,
        2,
        f"For seed {evidence.params.seeds[0]}, with 95 % intervals that resample the same speakers on both sides.",
    )


def _gap(first: Result, second: Result) -> str:
    return "{:.1f} ({:.1f} to {:.1f})".format(*first.eer_above(second))


def _cautions(evidence: Evidence) -> Blocks:
    for notes in evidence.audits:
        subject = f"{names.defence(notes.defence)} ({notes.split}, seed {notes.seed})"
        if notes.masked:
            yield Caution(f"{subject}: these figures cannot be trusted. {_sentences(notes.masked)}")
        if notes.warnings:
            yield Caution(f"{subject}: {_sentences(notes.warnings)}")
    quick = evidence.outcomes.where(AUDIT_DEV, AUDIT_EVAL, setting=QUICK_AUDIT)
    if defences := dict.fromkeys(names.defence(outcome.labels.defence) for outcome in quick):
        yield Caution(f"A claim of robustness needs the full audit. These had the quick one: {'; '.join(defences)}.")


def _is_beyond_gate(labels: Labels) -> bool:
    return labels.threat != NONE and not counts_in_worst_case(labels.attack, labels.epsilon)


def _row_order(outcome: Outcome) -> tuple[bool, bool, str, float]:
    labels = outcome.labels
    return labels.attack != NONE, labels.attack == WORST_CASE, labels.attack, labels.epsilon or 0


def _sentences(reasons: Iterable[str]) -> str:
    return " ".join(f"{reason.removesuffix('.')}." for reason in reasons)


def _heading(evidence: Evidence, outcome: Outcome) -> str:
    is_masked = any(notes.masked and notes.defence == outcome.labels.defence for notes in evidence.audits)
    return names.defence_of(outcome.labels) + (" (not to be trusted)" if is_masked else "")


def _curves(evidence: Evidence, attack: str) -> Series:
    curves: dict[str, list[Outcome]] = {}
    for outcome in evidence.outcomes.where(AUDIT_EVAL, attack=attack):
        if outcome.labels.epsilon:
            curves.setdefault(_heading(evidence, outcome), []).append(outcome)
    return curves


def _by_defence(evidence: Evidence, title: str, key: str, outcomes: Sequence[Outcome], figures: Sequence[str]) -> Table:
    grid: dict[str, dict[str, Outcome]] = {}
    for outcome in outcomes:
        name, heading = names.attack_of(outcome.labels), _heading(evidence, outcome)
        name += " (beyond the gate)" if _is_beyond_gate(outcome.labels) else ""
        while heading in grid.get(name, {}):
            name += ", again"
        if any(map(outcome.measure, figures)):
            grid.setdefault(name, {})[heading] = outcome
    headings = list(dict.fromkeys(heading for row in grid.values() for heading in row))
    rows = [
        [name, *(" / ".join(cell(row.get(heading), figure) for figure in figures) for heading in headings)]
        for name, row in grid.items()
    ]
    return Table(title, [key, *headings], rows, 1, basis(outcomes))
