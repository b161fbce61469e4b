"""A PAD and an ASV in tandem on a corpus: their scores on its trials, and their thresholds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ganba.corpus.corpus import Corpus, Trials
from ganba.evaluation.thresholds import Calibration, OperatingPoint, Thresholds, deployed_asv_threshold
from ganba.evaluation.trials import compare, voiceprints
from ganba.metrics.curves import accept_rate, eer_threshold
from ganba.metrics.tandem import tandem_scores
from ganba.models.alignment import Alignment
from ganba.models.asv.verifier import Verifier


@dataclass(frozen=True)
class Changed:
    """What one system makes of the changed versions of some corpus rows. `sizes` is each change's RMS.

    `example` is the first row's 16-bit audio, where an attack has made it.
    """

    rows: np.ndarray
    pad_scores: np.ndarray
    embeddings: np.ndarray
    is_telephone: np.ndarray
    sizes: np.ndarray | None = None
    example: np.ndarray | None = None

    @classmethod
    def of(cls, rows: np.ndarray, verdicts: np.ndarray, sizes: np.ndarray | None = None) -> "Changed":
        return cls(rows, verdicts[:, 0], verdicts[:, 2:], verdicts[:, 1] > 0, sizes)


@dataclass(frozen=True)
class Scored:
    """One split's scores: the PAD's on `rows`, and both systems' on the trials that test `trial_rows`."""

    rows: np.ndarray
    is_bonafide: np.ndarray
    pad: np.ndarray
    trial_rows: np.ndarray
    keys: np.ndarray
    claimed: np.ndarray
    tested: np.ndarray
    trial_pad: np.ndarray
    asv: np.ndarray

    @property
    def bonafide(self) -> np.ndarray:
        return self.pad[self.is_bonafide]

    @property
    def spoof(self) -> np.ndarray:
        return self.pad[~self.is_bonafide]

    def asv_of(self, key: str) -> np.ndarray:
        return self.asv[self.keys == key]

    def speakers_of(self, key: str) -> np.ndarray:
        return np.stack([self.claimed, self.tested])[:, self.keys == key]

    def tandem(self, thresholds: Thresholds) -> np.ndarray:
        return tandem_scores(self.trial_pad, self.asv, thresholds.pad, thresholds.asv)

    def accepted(self, key: str, thresholds: Thresholds) -> float:
        """The percentage of one kind of trial that the tandem accepts."""
        return 100 * accept_rate(self.tandem(thresholds)[self.keys == key], -np.inf)


class Scoreboard:
    """`pad_scores` and `embeddings` have an entry per corpus row, for unchanged audio.

    A PAD that scored only a sample has NaN for the other rows, which then do not count. A bundle has trials
    of `is_refused` rows rejected, and its training speakers `is_left_out`. With an `alignment`, its PAD
    scores are aligned already, and the ASV's are aligned for the rows that are `is_telephone`.
    """

    def __init__(
        self,
        corpus: Corpus,
        pad_scores: np.ndarray,
        verifier: Verifier,
        back_end: str,
        embeddings: np.ndarray,
        strict_threshold: bool = False,
    ) -> None:
        self.strict_threshold = strict_threshold
        self.corpus, self.pad_scores, self.embeddings = corpus, pad_scores, embeddings
        self.verifier, self.back_end = verifier, back_end
        self.is_refused, self.is_left_out = np.zeros(len(pad_scores), bool), np.zeros(len(pad_scores), bool)
        self.alignment: Alignment | None = None
        self.is_telephone = np.zeros(len(pad_scores), bool)
        self._unchanged: dict[str, tuple[Trials, np.ndarray, np.ndarray]] = {}

    def score(self, split: str, changed: Changed | None = None) -> Scored:
        """With `changed`, its clips stand in for their originals, and the other clips of their class are left out."""
        trials, enrolled, asv = self._trials(split)
        pad, kept = self.pad_scores, ~np.isnan(self.pad_scores) & ~self.is_left_out
        refused, is_telephone = self.is_refused.copy(), self.is_telephone.copy()
        if changed:
            genuine = self.corpus.is_bonafide
            pad, asv, kept = pad.copy(), asv.copy(), kept & genuine & (not genuine[changed.rows].any())
            pad[changed.rows], kept[changed.rows] = changed.pad_scores, True
            is_telephone[changed.rows] = changed.is_telephone
            # An attacker would find a way round a refusal, so a changed spoof gets no credit for one.
            refused[changed.rows] &= genuine[changed.rows]
            positions = np.full(len(self.corpus), -1)
            positions[changed.rows] = np.arange(len(changed.rows))
            hit = positions[trials.rows] >= 0
            tested = positions[trials.rows[hit]]
            asv[hit] = compare(self.verifier, self.back_end, enrolled, trials.models[hit], changed.embeddings, tested)
        asv = self.alignment.asv(asv, is_telephone[trials.rows]) if self.alignment else asv
        rows = self.corpus.rows(split)
        rows, used = rows[kept[rows]], kept[trials.rows]
        trial_rows, claimed = trials.rows[used], trials.model_speakers[trials.models[used]]
        return Scored(
            rows,
            self.corpus.is_bonafide[rows],
            pad[rows],
            trial_rows,
            trials.keys[used],
            claimed,
            self.corpus.clusters[trial_rows],
            np.where(refused[trial_rows], -np.inf, pad[trial_rows]),
            asv[used],
        )

    def with_scores(self, pad_scores: np.ndarray) -> "Scoreboard":
        return Scoreboard(self.corpus, pad_scores, self.verifier, self.back_end, self.embeddings)

    def unchanged(self, rows: np.ndarray) -> Changed:
        """The originals of some rows, for a like-for-like comparison."""
        return Changed(rows, self.pad_scores[rows], self.embeddings[rows], self.is_telephone[rows])

    def claimed_voiceprints(self, split: str, rows: np.ndarray) -> np.ndarray:
        """For each spoof, the voiceprint that it is presented against. One in no trial gets its own embedding."""
        trials, enrolled, _ = self._trials(split)
        models = np.full(len(self.corpus), -1)
        models[trials.rows] = trials.models
        return np.where(models[rows, None] >= 0, enrolled[models[rows]], self.embeddings[rows])

    def speaker_cosines(self, changed: Changed) -> np.ndarray:
        # Embeddings all have the length √size.
        return (self.embeddings[changed.rows] * changed.embeddings).mean(1)

    @cached_property
    def equal_error_thresholds(self) -> Thresholds:
        """Where the paper's tables put both systems."""
        dev = self.score("dev")
        return Thresholds(
            eer_threshold(dev.bonafide, dev.spoof), eer_threshold(dev.asv_of("target"), dev.asv_of("nontarget"))
        )

    @cached_property
    def calibration(self) -> Calibration:
        dev = self.score("dev")
        fitted = Calibration.fit(dev.bonafide, dev.spoof)
        return fitted.for_adversaries(dev.bonafide) if self.strict_threshold else fitted

    @cached_property
    def deployed_thresholds(self) -> Thresholds:
        dev = self.score("dev")
        asv = deployed_asv_threshold(dev.asv_of("nontarget"), dev.speakers_of("nontarget"))
        return Thresholds(self.calibration.threshold, asv)

    @property
    def operating_point(self) -> OperatingPoint:
        return OperatingPoint(self.calibration, self.deployed_thresholds.asv)

    def adopt(self, point: OperatingPoint, alignment: Alignment | None) -> None:
        """Judge at a bundle's thresholds, and not at those that its own dev scores would give."""
        self.calibration, self.alignment = point.calibration, alignment
        self.deployed_thresholds = Thresholds(point.calibration.threshold, point.asv_threshold)

    def _trials(self, split: str) -> tuple[Trials, np.ndarray, np.ndarray]:
        if split not in self._unchanged:
            trials = self.corpus.trials(split)
            enrolled = voiceprints(trials, self.embeddings)
            scores = compare(self.verifier, self.back_end, enrolled, trials.models, self.embeddings, trials.rows)
            self._unchanged[split] = trials, enrolled, scores
        return self._unchanged[split]
