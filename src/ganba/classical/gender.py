"""One countermeasure per gender."""

from collections.abc import Sequence

import numpy as np

from ganba.classical.clips import ClipFeatures, checked_labels, select
from ganba.classical.config import ClassicalConfig
from ganba.classical.interface import Classifier, Device
from ganba.errors import InputError

GENDERS = ("f", "m")
UNKNOWN = ""


def gender_specific_scores(
    classifier: type[Classifier],
    train_clips: ClipFeatures,
    train_is_bonafide: np.ndarray,
    train_genders: Sequence[str] | np.ndarray,
    test_clips: ClipFeatures,
    test_genders: Sequence[str] | np.ndarray,
    config: ClassicalConfig,
    device: Device = "cpu",
    seed: int = 0,
    pooled: Classifier | None = None,
) -> np.ndarray:
    """Score each test clip with a classifier trained on its own gender, "f" or "m".

    Test clips of unknown gender (""), and those of a gender that lacks a class in training, go to
    `pooled`, the classifier of all training clips, which is fitted here if it is needed and not given.
    The scores can be pooled: each classifier weighs both classes equally, and has the same unit and threshold.
    """
    labels = checked_labels(train_is_bonafide, len(train_clips))
    train_codes, test_codes = _codes(train_genders, len(train_clips)), _codes(test_genders, len(test_clips))
    scores = np.empty(len(test_clips), dtype=np.float32)
    unscored = np.ones(len(test_clips), dtype=bool)
    for gender in GENDERS:
        train, test = np.flatnonzero(train_codes == gender), np.flatnonzero(test_codes == gender)
        if len(test) and len(np.unique(labels[train])) == 2:
            model = classifier.fit(select(train_clips, train), labels[train], config, device, seed)
            scores[test] = model.score(select(test_clips, test))
            unscored[test] = False
    if unscored.any():
        pooled = pooled or classifier.fit(train_clips, labels, config, device, seed)
        scores[unscored] = pooled.score(select(test_clips, np.flatnonzero(unscored)))
    return scores


def _codes(genders: Sequence[str] | np.ndarray, clips: int) -> np.ndarray:
    if len(genders) != clips:
        raise InputError(f"Got {len(genders)} genders for {clips} clips. Give one a clip, empty where it is unknown.")
    codes = np.asarray(genders, dtype=str)
    if others := set(codes.tolist()) - {*GENDERS, UNKNOWN}:
        raise InputError(f"{min(others)!r} is not a gender code. Give 'f', 'm', or '' where it is unknown.")
    return codes
