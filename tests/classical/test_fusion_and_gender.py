import numpy as np
import pytest

from ganba.classical.classifiers import CLASSIFIERS
from ganba.classical.config import ClassicalConfig
from ganba.classical.fusion import ScoreFusion, fuse_features
from ganba.classical.gender import gender_specific_scores
from ganba.errors import InputError


def test_features_of_different_rates_are_aligned_in_time():
    slow, fast = (((np.arange(frames) + 0.5) / frames)[:, None] for frames in (100, 117))
    fused = fuse_features([slow, fast], [fast, slow])
    assert [clip.shape for clip in fused] == [(100, 2), (117, 2)]
    for clip in fused:
        np.testing.assert_allclose(clip[:, 0], clip[:, 1], atol=0.0051)


def test_fusion_reads_only_the_clip_asked_for():
    fused = fuse_features([None, np.ones((3, 2))], [None, np.ones((1, 1))])
    assert fused[1:][-1].shape == (3, 3)


def test_features_of_different_corpora_are_refused():
    with pytest.raises(InputError, match=r"\[1, 2\]"):
        fuse_features([np.ones((3, 2))], [np.ones((3, 2))] * 2)


def test_score_fusion_recovers_the_log_likelihood_ratio_whatever_the_class_shares():
    random = np.random.default_rng(0)
    labels = random.random(40_000) < 0.1
    # Unit Gaussians at ±d/2 have the log-likelihood ratio d·x.
    gaps = np.array([1.0, 2.0, 0.0])
    raw = random.normal(size=(len(labels), 3)) + np.outer(labels - 0.5, gaps)
    scores = raw * [1000, 0.01, 1] + [5, -7, 100]
    assert np.abs(ScoreFusion.fit(scores, labels).apply(scores) - raw @ gaps).mean() < 0.06


def test_a_perfect_split_and_a_constant_system_stay_finite():
    scores = np.array([[10.0, 1], [11, 1], [-10, 1], [-11, 1]])
    fused = ScoreFusion.fit(scores, np.array([True, True, False, False])).apply(scores)
    assert 0 < fused[0] < fused[1] < 10
    np.testing.assert_allclose(fused[2:], -fused[:2], atol=1e-3)


@pytest.mark.parametrize("scores", [np.zeros(2), np.zeros((2, 3)), np.array([[0, -np.inf]])])
def test_unusable_scores_are_refused(scores):
    with pytest.raises(InputError, match=r"[sS]ystem"):
        ScoreFusion.fit(np.eye(2), np.array([True, False])).apply(scores)


@pytest.mark.parametrize("name", ["gmm", "svmstats"])
def test_each_gender_has_its_own_model_and_the_rest_the_pooled_one(name):
    classifier, config = CLASSIFIERS[name], ClassicalConfig(gmm_components=2, gmm_passes=2)
    labels, female = np.arange(80) % 2 == 0, np.arange(80) < 40
    # The cue points opposite ways in the two genders, so no pooled model can use it.
    train, test = np.random.default_rng(0).normal(size=(2, 80, 30, 2)) + 2 * (labels == female)[:, None, None]
    genders = np.where(female, "f", "m")
    test_genders = ["", "", *genders[2:]]
    pooled = classifier.fit(train, labels, config).score(test)

    scores = gender_specific_scores(classifier, train, labels, genders, test, test_genders, config)
    np.testing.assert_array_equal(scores[2:] > 0, labels[2:])
    np.testing.assert_allclose(scores[:2], pooled[:2], atol=1e-6)

    no_male_spoofs = np.where(~female & ~labels, "", genders)
    scores = gender_specific_scores(classifier, train, labels, no_male_spoofs, test, test_genders, config)
    np.testing.assert_allclose(scores[40:], pooled[40:], atol=1e-6)

    with pytest.raises(InputError, match="'woman'"):
        gender_specific_scores(classifier, train, labels, genders, test, ["woman", *genders[1:]], config)
