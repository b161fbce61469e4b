"""Measure whether a corpus gives its labels away to a classifier that hears no speech."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ganba.audio.decode import decode
from ganba.corpus.listing import NONE, Listing
from ganba.features.silence import silence_features
from ganba.metrics.curves import eer
from ganba.progress import track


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
    for classifier in (
        make_pipeline(StandardScaler(), LogisticRegression()),
        HistGradientBoostingClassifier(max_depth=3, random_state=0),
    ):
        scores = classifier.fit(cues[train], bonafide[train]).decision_function(cues)
        rates.append(eer(scores[~train & bonafide], scores[~train & ~bonafide]))
    return min(rates)
