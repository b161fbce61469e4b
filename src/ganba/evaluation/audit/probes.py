"""Everything that the audit tries, by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ganba.attacks.gradient import adaptive_pgd, fgsm
from ganba.evaluation.audit import adversaries
from ganba.evaluation.audit.audit import Audit
from ganba.evaluation.audit.harmless import HARMLESS, measure_harmless
from ganba.evaluation.audit.victim import Access
from ganba.evaluation.results import NONE, REFERENCE_BUDGET, REFERENCE_EPSILON
from ganba.evaluation.scoring import sample_rows
from ganba.evaluation.tandem import Changed
from ganba.metrics.curves import eer
from ganba.settings import AuditSettings

UNBOUNDED_BUDGET = 1.0
QUICK_BONAFIDE = 60
TRANSFER_STEPS = 30


class Outcome(NamedTuple):
    """`as_audio` is for attacked spectrograms. `other_seeds` count only towards the worst case."""

    changed: Changed
    as_audio: Changed | None = None
    other_seeds: Sequence[Changed] = ()


@dataclass(frozen=True)
class Probe:
    """`run` takes an audit, a split and a budget."""

    run: Callable[[Audit, str, Any], Outcome]
    needs: Access
    budgets: Callable[[AuditSettings], Sequence[float | None]] = lambda settings: [None]
    threat: str = "white-box"


def _outcome(versions: Sequence[Changed]) -> Outcome:
    return Outcome(versions[0], next(iter(versions[1:]), None))


def _spectrogram_pgd(audit: Audit, split: str, epsilon: float) -> Outcome:
    return _outcome(audit.escalate(partial(adversaries.on_spectrogram, audit.victim), epsilon, split))


def _fgsm(audit: Audit, split: str, epsilon: float) -> Outcome:
    return _outcome(audit.attempt(adversaries.on_spectrogram(audit.victim, fgsm(epsilon)), split))


def _worst_generator(audit: Audit, split: str, _: None) -> Outcome:
    bonafide = audit.victim.tandem.score(split).bonafide
    seeds = [audit.attempt(generator, split) for generator in audit.generators]
    *others, (changed, as_audio) = sorted(seeds, key=lambda versions: eer(bonafide, versions[0].pad_scores))
    return Outcome(changed, as_audio, [versions[0] for versions in others])


def _waveform_pgd(audit: Audit, split: str, budget: float) -> Outcome:
    return _outcome(audit.escalate(partial(adversaries.on_waveform, audit.victim.hear), budget, split))


def _joint(audit: Audit, split: str, budget: float) -> Outcome:
    return _outcome(audit.attempt(adversaries.on_tandem(audit.victim, audit.pgd(budget), split), split))


def _filter(audit: Audit, split: str, _: None) -> Outcome:
    trainer, steps = replace(audit.trainer, name="filter"), audit.settings.filter_steps
    return _outcome(audit.attempt(adversaries.learned_filter(audit.victim, audit.data, steps, trainer), split))


def _transfer(audit: Audit, split: str, budget: float) -> Outcome:
    attack = adaptive_pgd(budget, min(audit.settings.pgd_steps, TRANSFER_STEPS))
    change = adversaries.on_waveform(lambda audio: audit.surrogate.score(audio.spectrogram()), attack)
    return _outcome(audit.attempt(change, split))


def _query(audit: Audit, split: str, budget: float) -> Outcome:
    return _outcome(audit.attempt(adversaries.by_queries(audit.victim, budget, audit.settings.queries), split))


def _harmless(name: str, audit: Audit, split: str, _: None) -> Outcome:
    corpus, rows = audit.victim.corpus, audit.victim.corpus.rows(split)
    count = audit.settings.spoofs and max(audit.settings.spoofs, QUICK_BONAFIDE)
    genuine = sample_rows(rows[corpus.is_bonafide[rows]], count)
    return Outcome(measure_harmless(audit.victim, name, np.concatenate([genuine, audit.spoofs(split)])))


def _epsilons(settings: AuditSettings) -> list[float]:
    return sorted({REFERENCE_EPSILON, *settings.epsilons})


def _waveform_budgets(settings: AuditSettings) -> list[float]:
    return sorted({REFERENCE_BUDGET, *settings.waveform_budgets})


PROBES = {
    "waveform-pgd": Probe(_waveform_pgd, Access.GRADIENTS, _waveform_budgets),
    "pgd": Probe(_spectrogram_pgd, Access.SPECTROGRAM, _epsilons),
    "fgsm": Probe(_fgsm, Access.SPECTROGRAM, _epsilons),
    "generator": Probe(_worst_generator, Access.SPECTROGRAM),
    "waveform-joint": Probe(_joint, Access.GRADIENTS, lambda _: [REFERENCE_BUDGET]),
    "filter": Probe(_filter, Access.GRADIENTS),
    "unbounded": Probe(_waveform_pgd, Access.GRADIENTS, lambda _: [UNBOUNDED_BUDGET]),
    "transfer": Probe(_transfer, Access.SCORES, lambda _: [REFERENCE_BUDGET], "black-box"),
    "query": Probe(_query, Access.SCORES, lambda _: [REFERENCE_BUDGET], "black-box"),
    **{name: Probe(partial(_harmless, name), Access.SCORES, threat=NONE) for name in HARMLESS},
}
