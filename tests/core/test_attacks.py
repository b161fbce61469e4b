import math
from dataclasses import replace

import foolbox
import numpy as np
import pytest
import torch

from ganba.attacks import ganba_losses as losses
from ganba.attacks.generator import Generator
from ganba.attacks.gradient import adaptive_pgd, fgsm, pgd
from ganba.attacks.resynthesis import resynthesise
from ganba.attacks.teacher import Teacher
from ganba.attacks.waveform import UniversalFilter, query_attack, waveform_attack, within_budget
from ganba.features.clips import Audio, Clips, HeldClips, load_audio

ATTACKS = {"fgsm": fgsm, "pgd": pgd, "adaptive": adaptive_pgd, "restarted": lambda e, n: adaptive_pgd(e, n, 2)}


@pytest.fixture
def audio(speech):
    return load_audio(HeldClips([speech[0][8000:20000].numpy(), speech[1][8000:17000].numpy()]), np.arange(2), "cpu")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (fgsm(0.5), foolbox.attacks.FGSM()),
        (
            replace(pgd(0.5, 5), random_start=False),
            foolbox.attacks.LinfPGD(abs_stepsize=0.25, steps=5, random_start=False),
        ),
        (pgd(0.5, 5), foolbox.attacks.LinfPGD(abs_stepsize=0.25, steps=5)),
    ],
)
def test_gradient_attacks_agree_with_foolbox(pad, ours, theirs):
    pad, spoofs = pad.double(), torch.randn(3, 32, 256, dtype=torch.float64) * 3
    torch.manual_seed(1)
    expected, _, _ = theirs(foolbox.PyTorchModel(pad, (-99, 99), "cpu"), spoofs, torch.ones(3).long(), epsilons=0.5)
    torch.manual_seed(1)
    np.testing.assert_allclose(ours(pad.margin, spoofs), expected, atol=1e-9)


@pytest.mark.parametrize("name", ATTACKS)
@pytest.mark.parametrize("epsilon", [0.1, 1.0])
def test_every_attack_keeps_its_budget_and_its_input_and_raises_the_score(pad, name, epsilon):
    spoofs = torch.randn(3, 32, 256) * 3
    before = spoofs.clone()
    attacked = ATTACKS[name](epsilon, 6)(pad.margin, spoofs)
    assert torch.equal(spoofs, before)
    assert (attacked - spoofs).abs().max() <= epsilon + 1e-5
    assert (pad.margin(attacked) > pad.margin(spoofs)).all()


def test_adaptive_steps_find_an_optimum_inside_the_ball():
    peak = torch.rand(2, 50) - 0.5
    found = adaptive_pgd(1.0, 100)(lambda x: -(x - peak).square().sum(1), torch.zeros(2, 50))
    assert (found - peak).abs().max() < 0.02


@pytest.mark.parametrize("kind", ["gradient", "queries"])
def test_waveform_attacks_are_16_bit_within_budget_and_leave_padding_alone(pad, audio, kind):
    def hear(heard):
        return pad.score(heard.spectrogram())

    raw = (
        waveform_attack(adaptive_pgd(0.01, 8), hear, audio)
        if kind == "gradient"
        else query_attack(hear, audio, 0.01, 30)
    )
    attacked = within_budget(raw, audio, 0.01)
    assert ((attacked.waveform - audio.waveform).abs().amax(1) <= 0.01 * audio.rms()).all()
    assert torch.equal(attacked.waveform, attacked.rounded().waveform)
    assert not attacked.waveform[1, 9000:].any()
    assert (hear(attacked) > hear(audio)).all()


def test_resynthesis_undoes_the_spectrogram(audio):
    features = audio.spectrogram().features
    assert torch.equal(resynthesise(audio, features).waveform, audio.waveform)
    halved = resynthesise(audio, features + math.log(0.25)).waveform
    np.testing.assert_allclose(halved[:, 400:8400], audio.waveform[:, 400:8400] / 2, atol=1 / 32768)


def test_the_untrained_filter_changes_nothing(audio):
    np.testing.assert_allclose(UniversalFilter()(audio.waveform).detach(), audio.waveform, atol=1e-5)


def test_the_generator_has_the_papers_layers():
    assert [layer.out_channels for layer in Generator().network[::2]] == [16, 32, 48, 48, 3, 1]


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
    clips = Audio.unpadded(torch.randn(2, 8000, requires_grad=True)).spectrogram()
    answers = teacher(Clips(*clips), torch.tensor([[-99, 99, 99]] * 2))
    assert answers.tolist() == [[True, False, False]] * 2
    assert teacher.queries == 6
    assert list(teacher.state_dict()) == ["queries"]
