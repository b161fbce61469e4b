"""RBF SVMs on one vector a clip, alone or boosted. scikit-learn trains them; arrays alone score and store them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import torch
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from ganba.classical.clips import ClipFeatures, checked_clips, checked_labels, select
from ganba.classical.config import ClassicalConfig
from ganba.classical.interface import Device, Log, no_log
from ganba.classical.storage import load_classifier, save_classifier
from ganba.errors import InputError
from ganba.progress import track

FIRST_FRAMES = 50
SCORING_BLOCK_CLIPS = 512
# Boosting needs learners that leave errors to correct, so its SVMs get this share of the configured penalty.
WEAK_PENALTY_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class KernelClassifier(ABC):
    """One or more SVMs that share a kernel, and so their support vectors."""

    kind: ClassVar[str]
    vector_size_per_coefficient: ClassVar[int]

    centre: np.ndarray
    scale: np.ndarray
    support: np.ndarray  # [vectors, size], standardised
    duals: np.ndarray  # [vectors, machines]
    intercepts: np.ndarray  # [machines]
    votes: np.ndarray  # [machines], summing to 1

    @staticmethod
    @abstractmethod
    def summarise(clip: np.ndarray) -> np.ndarray:
        """`[frames, coefficients]` to the vector that the SVMs see."""

    @classmethod
    def fit(
        cls,
        clips: ClipFeatures,
        is_bonafide: np.ndarray,
        config: ClassicalConfig,
        device: Device = "cpu",
        seed: int = 0,
        log: Log = no_log,
    ) -> Self:
        """Train on the CPU, whatever the device, on at most `config.svm_max_clips` clips."""
        labels = checked_labels(is_bonafide, len(clips))
        chosen = _balanced_sample(labels, config.svm_max_clips, seed)
        summaries = [cls.summarise(clip) for clip in checked_clips(select(clips, chosen), clips[0].shape[-1])]
        scaler = StandardScaler(copy=False)
        vectors = scaler.fit_transform(np.array(summaries, dtype=np.float64))
        # One matrix product gives the kernel far sooner than libsvm's own loop, and every boosting round reuses it.
        machines, votes = cls._train(rbf_kernel(vectors), labels[chosen], config, log)
        duals = np.zeros((len(vectors), len(machines)))
        for column, machine in enumerate(machines):
            duals[machine.support_, column] = machine.dual_coef_[0]
        used = duals.any(axis=1)
        log(0, {"clips_offered": len(clips), "clips_used": len(chosen), "support_vectors": int(used.sum())})
        intercepts = np.concatenate([machine.intercept_ for machine in machines])
        support = vectors[used].astype(np.float32)
        return cls(scaler.mean_, scaler.scale_, support, duals[used], intercepts, votes / votes.sum())

    @staticmethod
    def _train(
        kernel: np.ndarray, labels: np.ndarray, config: ClassicalConfig, log: Log
    ) -> tuple[list[SVC], np.ndarray]:
        machine = SVC(C=config.svm_penalty, kernel="precomputed", class_weight="balanced")
        return [machine.fit(kernel, labels)], np.ones(1)

    def _combine(self, margins: np.ndarray) -> np.ndarray:
        return margins @ self.votes

    def score(self, clips: ClipFeatures) -> np.ndarray:
        coefficients = len(self.centre) // self.vector_size_per_coefficient
        summaries = map(self.summarise, track(checked_clips(clips, coefficients), "SVM scores", len(clips)))
        support = self.support.astype(np.float64)
        scores = np.empty(len(clips), dtype=np.float32)
        for start in range(0, len(clips), SCORING_BLOCK_CLIPS):
            vectors = (np.array(list(islice(summaries, SCORING_BLOCK_CLIPS))) - self.centre) / self.scale
            margins = rbf_kernel(vectors, support) @ self.duals + self.intercepts
            scores[start : start + len(vectors)] = self._combine(margins)
        return scores

    def save(self, path: Path) -> None:
        save_classifier(path, self.kind, {name: torch.from_numpy(array) for name, array in vars(self).items()})

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**{name: tensor.numpy() for name, tensor in load_classifier(path, cls.kind).items()})


class FirstFramesSvm(KernelClassifier):
    """An SVM on the first 50 frames, flattened. A shorter clip is repeated."""

    kind = "svm"
    vector_size_per_coefficient = FIRST_FRAMES

    @staticmethod
    def summarise(clip: np.ndarray) -> np.ndarray:
        return clip[np.arange(FIRST_FRAMES) % len(clip)].ravel()


class StatisticsSvm(KernelClassifier):
    """An SVM on each coefficient's mean and standard deviation over the whole clip."""

    kind = "svmstats"
    vector_size_per_coefficient = 2

    @staticmethod
    def summarise(clip: np.ndarray) -> np.ndarray:
        return np.concatenate([clip.mean(axis=0, dtype=np.float64), clip.std(axis=0, dtype=np.float64)])


class BoostedSvm(StatisticsSvm):
    """AdaBoost over weak SVMs on whole-clip statistics."""

    kind = "adaboost"

    @staticmethod
    def _train(
        kernel: np.ndarray, labels: np.ndarray, config: ClassicalConfig, log: Log
    ) -> tuple[list[SVC], np.ndarray]:
        # AdaBoost's weights sum to 1 and libsvm multiplies C by them. Unless C grows with the number of clips,
        # every SVM is regularised down to a constant, and the ensemble is at chance.
        learner = SVC(C=WEAK_PENALTY_SHARE * config.svm_penalty * len(labels), kernel="precomputed")
        ensemble = AdaBoostClassifier(learner, n_estimators=config.adaboost_rounds, random_state=0)
        try:
            ensemble.fit(kernel, labels, sample_weight=compute_sample_weight("balanced", labels))
        except ValueError as error:
            raise InputError(f"AdaBoost cannot tell the classes apart on these features: {error}") from error
        for step, decisions in enumerate(ensemble.staged_predict(kernel)):
            log(step, {"train_balanced_accuracy": balanced_accuracy_score(labels, decisions)})
        return ensemble.estimators_, ensemble.estimator_weights_[: len(ensemble.estimators_)]

    def _combine(self, margins: np.ndarray) -> np.ndarray:
        # Hard votes would give a handful of distinct scores, and so a coarse error curve.
        return np.tanh(margins) @ self.votes


def _balanced_sample(labels: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Up to `size` positions, in order. The rarer class is kept whole, up to half of them."""
    random = np.random.default_rng(seed)
    rarer, commoner = sorted((np.flatnonzero(labels), np.flatnonzero(~labels)), key=len)
    kept = random.permutation(rarer)[: size // 2]
    return np.sort(np.concatenate([kept, random.permutation(commoner)[: size - len(kept)]]))
