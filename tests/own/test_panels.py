"""How a panel's votes get their weights and thresholds, on made-up scores."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from ganba.corpus.corpus import Trials
from ganba.evaluation.panels import seat_panel
from ganba.evaluation.scoreboard import Scoreboard
from ganba.features.clips import Audio
from ganba.metrics.curves import eer
from ganba.models.asv.embedder import XVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.models.pad.panel import FIRM_VETO, Panel

COUNT = 400
SOURCES = np.repeat(["", "", "calls.csv", "calls.csv"], COUNT)
IS_BONAFIDE = np.repeat([True, False, True, False], COUNT)


def lcnn(seed):
    torch.manual_seed(seed)
    return build_detector(PadSpec("lcnn", 32, (4, 4, 8))).eval()


def board_of(means, seed, is_strict=False):
    nothing, names = np.zeros(0, int), np.array(["a"])
    trials = Trials(names, names, [np.array([0])], nothing, nothing, names[:0])
    corpus = SimpleNamespace(
        sources=SOURCES,
        clusters=SOURCES,
        is_bonafide=IS_BONAFIDE,
        rows=lambda _: np.arange(4 * COUNT),
        trials=lambda _: trials,
    )
    scores = np.random.default_rng(seed).normal(np.repeat(means, COUNT)).astype(np.float32)
    return Scoreboard(corpus, scores, Verifier(XVector(8)), "cosine", np.ones((4 * COUNT, 8), np.float32), is_strict)


@pytest.mark.parametrize("seed", range(3))
def test_spoofs_that_a_member_cannot_see_turn_few_genuine_users_away(seed):
    # The hardened PAD takes labelled spoofs for genuine, and the other finds labelled speech less genuine.
    boards = [board_of([4, -4, 4, 4], seed, is_strict=True), board_of([3, -3, 0, -2], seed + 10)]
    board = seat_panel(panel := Panel([lcnn(0), lcnn(1)]), boards)
    accepted = board.pad_scores >= board.calibration.threshold
    votes = (
        np.stack([each.pad_scores for each in boards], axis=1) @ panel.weights[0].numpy().T + panel.offsets[0].numpy()
    )
    np.testing.assert_array_equal(accepted[np.abs(votes).min(1) > 1e-4], votes.min(1)[np.abs(votes).min(1) > 1e-4] > 0)
    assert panel.votes(torch.tensor([[-4.0, 1e6]]), torch.tensor([False])).amin() < 0
    own_genuine, own_spoofs, labelled_genuine, labelled_spoofs = accepted.reshape(4, COUNT).mean(1)
    assert own_genuine > 0.99 and own_spoofs < 0.01
    # Of two unit Gaussians that lie 2 apart, missing 10 % of one accepts 24 % of the other.
    assert (labelled_genuine, labelled_spoofs) == pytest.approx((0.9, 0.24), abs=0.1)


def test_two_independent_members_are_more_accurate_than_either():
    boards = [board_of([1, -1, 1, -1], seed) for seed in (0, 1)]
    scores = seat_panel(Panel([lcnn(0), lcnn(1)]), boards).pad_scores
    # Unit Gaussians 2 apart have an EER of 15.9 %, and the sum of two 7.9 %.
    assert eer(scores[IS_BONAFIDE], scores[~IS_BONAFIDE]) == pytest.approx(7.9, abs=2.5)


def test_a_member_that_is_blind_to_some_spoofs_does_not_blur_their_ranking():
    # Genuine speech passes the veto by little, and so do these spoofs.
    boards = [board_of([1.5, -1.5, 2, 2], 0), board_of([6, -6, 9, 5], 1)]
    scores = seat_panel(Panel([lcnn(0), lcnn(1)]), boards).pad_scores.reshape(4, COUNT)
    alone = boards[1].pad_scores.reshape(4, COUNT)
    assert eer(*scores[2:]) < eer(*alone[2:]) + 1


def test_each_band_has_votes_of_its_own():
    panel = Panel([lcnn(0), lcnn(1)])
    seat_panel(panel, [board_of([4, -4, 4, -4], seed) for seed in (0, 1)])
    seat_panel(panel, [board_of([-6, -14, -6, -14], seed) for seed in (0, 1)], is_telephone=True)
    votes = panel.votes(torch.tensor([[-5.0, -5.0]] * 2), torch.tensor([False, True]))
    assert (votes[0] < 0).all() and (votes[1] > 0).all()


def test_an_attack_follows_the_score_unless_the_veto_is_firm():
    panel = Panel([lcnn(0), lcnn(1)])
    lengths = torch.tensor([9000, 7000, 8000, 6000])
    waveform = (torch.randn(4, 9000) * (torch.arange(9000) < lengths[:, None])).requires_grad_()
    first, second = (member.score(Audio(waveform, lengths)) for member in panel.members)
    panel.offsets[:] = torch.tensor([-first.detach().mean() - FIRM_VETO, -9])
    veto, summed = first + panel.offsets[0, 0], first + second - 9
    is_firm = veto <= -FIRM_VETO
    assert set(is_firm.tolist()) == {False, True}
    found, expected = panel.lead(Audio(waveform, lengths)), torch.where(is_firm, veto, summed)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), waveform) for each in (found, expected)))
    torch.testing.assert_close(panel.score(Audio(waveform, lengths)), summed)
