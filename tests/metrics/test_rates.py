import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import roc_curve

from ganba.errors import InputError
from ganba.metrics.costs import act_dcf, cllr, min_adcf, min_dcf
from ganba.metrics.curves import eer, eer_threshold, error_curve, threshold_at_false_accept
from ganba.metrics.tandem import min_tdcf, tandem_scores, teer

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
# Few distinct values, so that nearly every example has ties.
scores = st.lists(st.sampled_from([-math.inf, *range(-4, 5)]), min_size=1, max_size=20).map(
    lambda values: np.array(values, dtype=float)
)
five_classes = st.tuples(*[scores] * 5)


def accepted(values, threshold):
    return sum(value >= threshold for value in values) / len(values)


def rank_metrics(bonafide, spoof, *asv):
    tdcf = min_tdcf(bonafide, spoof, *asv)
    alone = [eer(bonafide, spoof), min_dcf(bonafide, spoof), min_adcf(*asv)]
    return [*alone, tdcf.form_2019, tdcf.form_2021, teer(bonafide, spoof, *asv)]


@quick
@given(five_classes)
def test_a_monotone_transform_changes_nothing(classes):
    np.testing.assert_allclose(rank_metrics(*[values**3 / 7 + 2 for values in classes]), rank_metrics(*classes))


@quick
@given(five_classes)
def test_order_changes_nothing(classes):
    shuffled = map(np.random.default_rng(0).permutation, classes)
    np.testing.assert_allclose(rank_metrics(*shuffled), rank_metrics(*classes))


@quick
@given(five_classes)
def test_tying_every_trial_with_a_copy_changes_nothing(classes):
    np.testing.assert_allclose(rank_metrics(*[values.repeat(2) for values in classes]), rank_metrics(*classes))


@quick
@given(scores, scores, scores)
def test_costs_equal_a_search_over_every_threshold(target, nontarget, spoof):
    points = [(1 - accepted(target, t), accepted(nontarget, t), accepted(spoof, t)) for t in range(-4, 6)]
    assert min_dcf(target, spoof) == pytest.approx(min(1.9 * m + s for m, _, s in points))
    expected = min(0.9405 * m + 0.095 * n + 0.5 * s for m, n, s in points) / 0.595
    assert min_adcf(target, nontarget, spoof) == pytest.approx(expected)
    closest = min(abs(m - n) for m, n, _ in points)
    assert pytest.approx(eer(target, nontarget)) in [50 * (m + n) for m, n, _ in points if abs(m - n) < closest + 1e-9]


def test_the_curve_equals_scikit_learns():
    values = np.random.default_rng(0).normal([[1], [0]], size=(2, 300)).round(1)
    false_accept, hit, thresholds = roc_curve(np.repeat([1, 0], 300), values.ravel(), drop_intermediate=False)
    curve = error_curve(*values)
    np.testing.assert_allclose(curve.thresholds, thresholds[::-1])
    np.testing.assert_allclose(curve.miss, 1 - hit[::-1], atol=1e-12)
    np.testing.assert_allclose(curve.false_accept, false_accept[::-1])


@pytest.mark.parametrize("seed", range(20))
def test_the_two_tdcf_forms_differ_by_the_asvs_own_cost(seed):
    generator = np.random.default_rng(seed)
    bonafide, spoof, target, nontarget, asv_spoof = generator.normal([[1], [0], [2], [0], [1]], size=(5, 50))
    # With 50 trials a class and no ties, the EER point rejects the lowest 50.
    threshold = np.sort([*target, *nontarget])[49]
    c0 = 0.9405 * (1 - accepted(target, threshold)) + 0.095 * accepted(nontarget, threshold)
    default = min(0.9405 - c0, 0.5 * accepted(asv_spoof, threshold))
    result = min_tdcf(bonafide, spoof, target, nontarget, asv_spoof)
    assert result.form_2021 == pytest.approx((c0 + default * result.form_2019) / (c0 + default))


def test_tdcf_2019_is_undefined_when_the_asv_stops_every_spoof():
    result = min_tdcf([1, 2], [0, 3], [5, 6], [1, 2], [-9])
    assert math.isnan(result.form_2019)
    assert result.form_2021 == 1


def test_teer_of_two_like_gaussian_systems():
    # By symmetry both thresholds are one t, where 1 - hit(t)² = hit(t)·fa(t).
    low = norm.ppf((np.arange(4000) + 0.5) / 4000)
    high = low + 3
    t = brentq(lambda t: 1 - norm.sf(t - 3) ** 2 - norm.sf(t - 3) * norm.sf(t), 0, 3)
    assert teer(high, low, high, low, high) == pytest.approx(100 * (1 - norm.sf(t - 3) ** 2), abs=0.05)


def test_equal_scores_are_chance():
    assert eer([1, 1, 1], [1, 1]) == 50


def test_curves_that_never_cross_give_the_mean_at_the_deployed_point():
    assert eer([-np.inf, -np.inf, 2, 3], [-np.inf] * 9 + [1]) == 30


def test_calibration_costs_by_hand():
    assert cllr([0], [0]) == pytest.approx(1)
    assert cllr([-1000], [-np.inf]) == pytest.approx(500 / math.log(2))
    assert act_dcf([-0.7, -0.6], [-0.6, -5, -5, -np.inf]) == pytest.approx(1.9 / 2 + 1 / 4)


@quick
@given(scores, scores)
def test_the_eer_threshold_is_finite_and_gives_the_eer(positive, negative):
    threshold = eer_threshold(positive, negative)
    assert math.isfinite(threshold)
    rates = 1 - accepted(positive, threshold), accepted(negative, threshold)
    assert 50 * sum(rates) == pytest.approx(eer(positive, negative))


def test_the_eer_threshold_is_the_middle_of_a_gap():
    assert eer_threshold([10, 12], [1, 2]) == 6


def test_a_threshold_parts_neighbouring_float32_scores():
    low = np.float32(1)
    high = np.nextafter(low, np.float32(2))
    assert low < np.float32(eer_threshold([high], [low])) <= high
    assert low < np.float32(threshold_at_false_accept([low], 0))


@quick
@given(scores, st.sampled_from([0, 0.01, 0.1, 0.25, 0.5, 1]))
def test_the_false_accept_threshold_is_the_loosest_that_keeps_the_rate(negative, rate):
    allowed = max(share for t in range(-4, 6) if (share := accepted(negative, t)) <= rate)
    assert accepted(negative, threshold_at_false_accept(negative, rate)) == allowed


def test_the_tandem_rejects_when_either_system_does():
    joint = tandem_scores([1, 0, 1, np.nan, 1], [5, 5, 1, 5, np.nan], 1, 5)
    assert joint.tolist() == [5] + [-np.inf] * 4


@pytest.mark.parametrize(("positive", "message"), [([], "has none"), ([1, np.nan], "NaN")])
def test_unusable_scores_are_refused(positive, message):
    with pytest.raises(InputError, match=message):
        eer(positive, [0])
