import math
from dataclasses import replace

import foolbox
import numpy as np
import pytest
import torch

from benchmarks.plain import Logits
from ganba.attacks import ganba_losses as losses
from ganba.attacks.budgets import GainBudget
from ganba.attacks.filter import FilterLineage, UniversalFilter
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import adaptive_pgd, fgsm, pgd
from ganba.attacks.teacher import Teacher
from ganba.attacks.victim import Bar, Victim
from ganba.features.batches import HeldClips, load_batch
from ganba.features.clips import Audio, Reshaped

HALF = GainBudget(0.5)


@pytest.fixture
def audio(speech):
    return load_batch(HeldClips([speech[0][8000:20000].numpy(), speech[1][8000:17000].numpy()]), np.arange(2), "cpu")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (fgsm(HALF), foolbox.attacks.FGSM()),
        (
            replace(pgd(HALF, 5), random_start=False),
            foolbox.attacks.LinfPGD(abs_stepsize=0.25, steps=5, random_start=False),
        ),
        (pgd(HALF, 5), foolbox.attacks.LinfPGD(abs_stepsize=0.25, steps=5)),
    ],
)
def test_gradient_attacks_agree_with_foolbox(pad, ours, theirs):
    pad, spoofs = pad.double(), Audio(torch.randn(3, pad.crop_samples(), dtype=torch.float64))
    model, labels = foolbox.PyTorchModel(Logits(pad).eval(), (-99, 99), "cpu"), torch.ones(3).long()
    torch.manual_seed(1)
    expected, _, _ = theirs(model, spoofs.spectrogram.features, labels, epsilons=0.5)
    torch.manual_seed(1)
    np.testing.assert_allclose(ours.perturb(Victim(pad), spoofs, None).spectrogram.features, expected, atol=1e-9)


def test_adaptive_steps_find_an_optimum_inside_the_ball():
    peak = torch.rand(2, 50) - 0.5
    found = adaptive_pgd(HALF, 100).ascend(lambda _: lambda x: -(x - peak).square().sum(1), torch.zeros(2, 50))
    assert (found - peak).abs().max() < 0.02


def test_with_a_claim_the_goal_is_the_system_nearer_to_rejecting(pad, verifier, audio):
    claims = torch.randn(2, verifier.size)
    asv_scores = verifier.compare("cosine", claims, verifier.embed(audio))
    for pad_bar, asv_bar, expected in ((9, -9, pad.score(audio) - 9), (-9, 9, asv_scores - 9)):
        victim = Victim(pad, verifier, "cosine", Bar(pad_bar), Bar(asv_bar))
        np.testing.assert_allclose(victim.goal(audio, claims) / 10, expected, atol=1e-4)


def test_resynthesis_undoes_the_spectrogram(audio):
    gains = torch.zeros_like(audio.spectrogram.features)
    assert torch.equal(Reshaped(audio, gains).waveform, audio.waveform)
    halved = Reshaped(audio, gains + math.log(0.25)).waveform
    np.testing.assert_allclose(halved[:, 400:8400], audio.waveform[:, 400:8400] / 2, atol=1e-6)


def test_the_untrained_filter_changes_nothing(audio):
    np.testing.assert_allclose(UniversalFilter(1.0)(audio).waveform.detach(), audio.waveform, atol=1e-5)


@torch.no_grad()
def test_past_filters_stay_in_play_until_newer_ones_push_them_out():
    torch.manual_seed(0)
    lineage, rng = FilterLineage(math.log(4), kept=2), np.random.default_rng(0)
    for gain in (0.6, 0.8, 1.25, 1.5):
        lineage.succeed(rng)
        lineage.knots[0] = torch.tensor([[math.atanh(math.log2(gain))], [0]])
    gains = lineage.any_of_them(Audio(torch.ones(400, 100))).waveform[:, 50].double().round(decimals=3)
    found, counts = gains.unique(return_counts=True)
    assert found.tolist() == [0.8, 1.25, 1.5] and counts.tolist() == pytest.approx([100, 100, 200], abs=30)


def test_the_generator_has_the_papers_layers():
    assert [layer.out_channels for layer in Generator().network[::2]] == [16, 32, 48, 48, 3, 1]


def test_probabilities_are_the_softmax_of_the_two_logits():
    logits = torch.randn(5, 2) * 4
    np.testing.assert_allclose(losses.probabilities(logits[:, 0] - logits[:, 1]), logits.softmax(1), atol=1e-6)


def test_equations_6_to_9_by_hand():
    original, attacked = torch.tensor([[0.2, 0.8]]), torch.tensor([[0.5, 0.5]])
    # α·max = 8, so the target is (8, 0.8) / 8.8 = (10/11, 1/11), which is 9/22 from 0.5 in each part.
    np.testing.assert_allclose(losses.rerank(original, 10), [[10 / 11, 1 / 11]], rtol=1e-6)
    np.testing.assert_allclose(losses.rerank(torch.tensor([[0.9, 0.1]]), 10), [[9 / 9.1, 0.1 / 9.1]], rtol=1e-6)
    pad_loss = losses.white_box_pad_loss(original, attacked, 10)
    assert pad_loss.item() == pytest.approx(9 / 22 * math.sqrt(2))
    asv_loss = losses.white_box_asv_loss(torch.tensor([[1.0, 2.0]]), torch.tensor([[4.0, 6.0]]))
    assert asv_loss.item() == 5
    assert losses.total_loss(pad_loss, asv_loss, 0.001).item() == pytest.approx(0.578542 + 0.005, abs=1e-6)


def test_equations_10_to_12_by_hand():
    pad_loss = losses.black_box_pad_loss(torch.tensor([[0.7, 0.3]]))
    asv_loss = losses.black_box_asv_loss(torch.tensor([math.log(3)]))
    assert pad_loss.item() == pytest.approx(0.3 * math.sqrt(2))
    assert asv_loss.item() == pytest.approx(0.25)
    assert losses.total_loss(pad_loss, asv_loss, 2).item() == pytest.approx(0.924264, abs=1e-6)


def test_the_teacher_gives_only_decisions_and_counts_each_claim(pad):
    teacher = Teacher(lambda clips, claims: pad.score(clips)[:, None] > claims)
    clips = Audio(torch.randn(2, 8000, requires_grad=True))
    answers = teacher(clips, torch.tensor([[-99, 99, 99]] * 2))
    assert answers.tolist() == [[True, False, False]] * 2
    assert teacher.queries == 6
    assert list(teacher.state_dict()) == ["queries"]
