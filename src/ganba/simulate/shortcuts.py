"""Measure whether a corpus gives its labels away to a classifier that hears no speech."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ganba.audio.decode import decode
from ganba.corpus.listing import NONE, Listing
from ganba.features.silence import silence_features
from ganba.metrics.curves import eer
from ganba.progress import track

CHANCE = 50.0
SHORTCUT_EER = 40.0
STANDARD_ERRORS = 3
FOLDS = 4


def shortcut_eer(listing: Listing) -> float:
    """The EER on dev and eval, in percent, from duration, level and leading and trailing silence alone.

    A linear model and boosted trees are fitted on train, and the one that does better counts. 50 is chance.
    """
    utterances = [utterance for utterance in listing.utterances if not utterance.is_enrolment]
    waveforms = (decode(utterance.path) for utterance in track(utterances, "Measuring shortcuts", len(utterances)))
    cues = np.array([[*silence_features(waveform), np.log(waveform.std() + 1e-9)] for waveform in waveforms])
    bonafide = np.array([utterance.attack == NONE for utterance in utterances])
    train = np.array([utterance.split == "train" for utterance in utterances])
    rates = []
    for classifier in _classifiers(trees=100):
        scores = classifier.fit(cues[train], bonafide[train]).decision_function(cues)
        rates.append(eer(scores[~train & bonafide], scores[~train & ~bonafide]))
    return min(rates)


def cue_eer(cues: np.ndarray, is_bonafide: np.ndarray) -> float:
    """The better classifier's cross-validated EER on `[clips, cues]`: how much training could learn from them."""
    if not np.ptp(cues, axis=0).any():
        return CHANCE
    folds, rates = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(cues, is_bonafide)), []
    for classifier in _classifiers(trees=25):
        scores = cross_val_predict(classifier, cues, is_bonafide, cv=folds, method="decision_function")
        rates.append(eer(scores[is_bonafide], scores[~is_bonafide]))
    return min(rates)


def shortcut_bound(is_bonafide: np.ndarray) -> float:
    """The EER below which a cue is a shortcut. With few clips it is lower, so that luck does not reach it."""
    standard_error = CHANCE / 2 * np.sqrt(1 / is_bonafide.sum() + 1 / (~is_bonafide).sum())
    return float(min(SHORTCUT_EER, CHANCE - STANDARD_ERRORS * standard_error))


def _classifiers(trees: int) -> list[Any]:
    return [
        make_pipeline(StandardScaler(), LogisticRegression()),
        HistGradientBoostingClassifier(max_iter=trees, max_depth=3, random_state=0),
    ]
