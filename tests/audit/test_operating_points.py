"""Thresholds for a chosen rate, on scores whose distribution is known."""

import numpy as np
import pytest

from ganba.errors import InputError
from ganba.evaluation.operating import Aim, Attempts, calibrate
from ganba.evaluation.thresholds import Thresholds, deployed_asv_threshold

ANY = Thresholds(0.0, 0.0)


def attempts(seed, people=12, clips=20):
    """Each person has an offset of their own as a target, and each pair as impostors."""
    rng = np.random.default_rng(seed)
    claimed, tested = np.indices((people, people)).reshape(2, -1).repeat(clips, axis=1)
    keys = np.where(claimed == tested, "target", np.where(rng.random(len(claimed)) < 0.2, "spoof", "nontarget"))
    likeness = rng.normal(0, 0.7, (people, people))
    pad = rng.normal(np.where(keys == "spoof", -3, 3) + rng.normal(0, 0.7, people)[tested])
    asv = rng.normal(np.where(keys == "nontarget", -3, 3) + (likeness + likeness.T)[claimed, tested] / 1.4)
    return Attempts(keys, np.stack([claimed, tested]).astype(str), pad, asv)


def test_a_miss_rate_is_met_and_its_interval_holds_for_other_speakers():
    inside = []
    for seed in range(8):
        thresholds, rates = calibrate(attempts(seed, clips=10), Aim(0.05, True), ANY)
        miss = rates["miss_rate"]
        assert 5 - 200 / 120 <= miss.value <= 5 and miss.trials == 120
        inside += [
            miss.low <= attempts(100 + 5 * seed + other, clips=10).errors(thresholds)["target"] <= miss.high
            for other in range(5)
        ]
    assert np.mean(inside) >= 0.9


@pytest.mark.parametrize("refused", [0, 7, 12])
def test_refused_clips_use_up_part_of_the_miss_rate(refused):
    trials = attempts(0)
    trials.pad[np.flatnonzero(trials.keys == "target")[::20][:refused]] = -np.inf
    assert 4 < calibrate(trials, Aim(0.05, True), ANY)[1]["miss_rate"].value <= 5
    trials.pad[np.flatnonzero(trials.keys == "target")[:13]] = -np.inf
    with pytest.raises(InputError, match="refuses more of the genuine"):
        calibrate(trials, Aim(0.05, True), ANY)


def test_one_speaker_is_too_few():
    with pytest.raises(InputError, match="too few speakers"):
        calibrate(attempts(0, people=1, clips=200), Aim(0.05, True), ANY)


def test_a_false_accept_rate_holds_for_impostors_and_for_spoofs():
    thresholds, rates = calibrate(trials := attempts(0), Aim(0.02, False), ANY)
    for key, scores, threshold in (("nontarget", trials.asv, thresholds.asv), ("spoof", trials.pad, thresholds.pad)):
        assert 0.015 < np.mean(scores[trials.keys == key] >= threshold) <= 0.02
    assert max(rates["impostor_accepts"].value, rates["spoof_accepts"].value) <= 2


def test_without_speakers_the_pad_alone_is_set():
    clips = np.arange(100.0)
    labelled = Attempts(np.where(clips < 40, "spoof", "target"), np.stack([clips] * 2), clips, None)
    assert calibrate(labelled, Aim(0.1, True), Thresholds(0, 7))[0] == Thresholds(45.5, 7)


@pytest.mark.parametrize(("aim", "cause"), [(Aim(0.01, True), "300 genuine trials"), (Aim(0.004, False), "750 spoofs")])
def test_a_rate_that_the_data_cannot_support_is_refused(aim, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(attempts(0), aim, ANY)


def test_the_default_asv_threshold_keeps_its_promise_more_often_than_devs_own_percentile():
    def impostors(seed, people):
        trials = attempts(seed, people, 10)
        return trials.asv[trials.keys == "nontarget"], trials.speakers[:, trials.keys == "nontarget"]

    world, devs = impostors(999, 150)[0], [impostors(seed, 8) for seed in range(40)]
    ours = np.mean([np.mean(world >= deployed_asv_threshold(*dev)) <= 0.01 for dev in devs])
    plain = np.mean([np.mean(world >= np.quantile(scores, 0.99)) <= 0.01 for scores, _ in devs])
    assert ours >= 0.75 and plain <= 0.55
