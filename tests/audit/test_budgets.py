"""The contract of every attack, on every kind of detector. Each check is made in NumPy, on what the victim receives."""

from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import pytest
import torch
from scipy.signal import stft

from ganba.attacks.attack import Transform, run_attack
from ganba.attacks.budgets import GainBudget, SampleBudget, SpeakerBudget
from ganba.attacks.filter import UniversalFilter
from ganba.corpus.rows import spoof_rows
from ganba.evaluation.audit.attacker import ATTACKS
from ganba.export.graph import trace_graph
from ganba.features.batches import load_batch
from ganba.features.clips import Audio, Reshaped
from ganba.models.foreign import ForeignGraph, ForeignModule
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.foreign import ForeignDetector
from ganba.models.pad.loading import build_detector
from ganba.models.pad.panel import Panel
from tests import team_models


def theirs(network):
    return ForeignDetector(PadSpec("theirs", 32), ForeignModule("theirs", network.eval()))


def as_onnx(network):
    graph = trace_graph(network, {"x": torch.ones(1, 8000)}, ["y"], {})
    return ForeignDetector(PadSpec("theirs", 32), ForeignGraph("theirs", onnx.ModelProto.SerializeToString(graph)))


def pretrained():
    with TemporaryDirectory() as folder:
        config = team_models.write_encoder(folder).config.to_json_string()
    return build_detector(PadSpec("wav2vec2", 100, encoder=config))


DETECTORS = {
    "spectrogram": lambda: build_detector(PadSpec("lcnn", 32, (4, 4, 8))),
    "spectrogram, deployed": lambda: build_detector(PadSpec("widecnn", 32, (), 30.0)),
    "fixed length": lambda: theirs(team_models.FixedDetector()),
    "recurrent": lambda: theirs(team_models.RecurrentDetector()),
    "onnx": lambda: as_onnx(team_models.FixedDetector()),
    "pretrained": pretrained,
    "several": lambda: Panel([DETECTORS["spectrogram"](), pretrained()]),
}


def pairs(original, attacked):
    for before, after, length in zip(
        original.waveform.numpy(), attacked.waveform.numpy(), original.samples, strict=True
    ):
        yield before[:length], after[:length]


def rms(values):
    return np.sqrt(np.mean(np.square(values, dtype=float)))


def samples_within(share, victim, original, attacked):
    return all(np.abs(after - before).max() <= share * rms(before) for before, after in pairs(original, attacked))


def gains_within(epsilon, victim, original, attacked):
    if victim.takes_spectrograms:
        return (attacked.spectrogram.features - original.spectrogram.features).abs().max() <= epsilon + 1e-5
    # No audio has exactly the gains that were asked for. Each band's change is still held to that share of its level.
    for before, after in pairs(original, attacked):
        levels = [np.abs(stft(one, nperseg=512)[2][:256]).reshape(8, -1) for one in (before, after - before)]
        if any(rms(change) > np.expm1(epsilon / 2) * rms(band) + 1e-6 for band, change in zip(*levels, strict=True)):
            return False
    return True


def speaker_kept(cosine, victim, original, attacked):
    return (victim.verifier.embed(original) * victim.verifier.embed(attacked)).mean(1).min() >= cosine - 1e-4


def response_within(epsilon, victim, original, attacked):
    for before, after in pairs(original, attacked):
        levels = [np.abs(np.fft.rfft(one, 1 << 16))[: 1 << 15].reshape(32, -1) for one in (before, after)]
        if any(abs(2 * np.log(rms(new) / rms(old))) > epsilon + 0.02 for old, new in zip(*levels, strict=True)):
            return False
    return True


# Name, the budget that it is given, and the limit that it must then keep.
TABLE = [
    ("waveform-pgd", 0.01, samples_within, 0.01),
    ("waveform-joint", 0.003, samples_within, 0.003),
    ("unbounded", 1.0, samples_within, 1.0),
    ("transfer", 0.01, samples_within, 0.01),
    ("query", 0.03, samples_within, 0.03),
    ("pgd", 0.3, gains_within, 0.3),
    ("fgsm", 0.1, gains_within, 0.1),
    ("generator", 0.05, gains_within, 0.05),
    ("generator", None, speaker_kept, 0.9),
    ("gain-pgd", 1.0, gains_within, np.log(10**0.1)),
    ("gain-generator", 0.5, gains_within, np.log(10**0.05)),
    ("filter", 0.5, response_within, np.log(10**0.05)),
]


@pytest.fixture(scope="module", params=DETECTORS)
def attacker(request, make_audit):
    torch.manual_seed(0)
    attacker = make_audit(DETECTORS[request.param]().eval()).attacker
    victim = replace(attacker.victim, audio_only="deployed" in request.param)
    return replace(attacker, victim=victim, settings=replace(attacker.settings, pgd_steps=4, generators=1))


@pytest.fixture
def audio(data):
    return load_batch(data.corpus.audio, spoof_rows(data.corpus, "dev", 2), data.device)


def test_the_table_has_every_attack():
    assert {name for name, *_ in TABLE} == set(ATTACKS)


@pytest.mark.parametrize(("name", "budget", "holds", "limit"), TABLE, ids=[f"{row[0]}={row[1]}" for row in TABLE])
def test_every_attack_keeps_its_budget(attacker, audio, name, budget, holds, limit):
    victim, recipe = attacker.victim_of(name), ATTACKS[name]
    if recipe.needs > victim.access:
        assert recipe.threat == "white-box" and not victim.pad.has_gradients
        return
    before, weights = audio.waveform.clone(), [value.clone() for value in victim.pad.state_dict().values()]
    claims = torch.randn(2, victim.verifier.size) if recipe.is_joint else None
    torch.manual_seed(0)
    attacked = run_attack(attacker.attacks(name, budget)[0], victim, audio, claims)

    with torch.no_grad():
        assert holds(limit, victim, audio, attacked)
        if name in ("waveform-pgd", "pgd", "gain-pgd", "query"):
            assert victim.pad.score(attacked).sum() > victim.pad.score(audio).sum()
    assert not torch.equal(attacked.waveform, before)
    assert torch.equal(audio.waveform, before)
    assert all(map(torch.equal, weights, victim.pad.state_dict().values()))
    assert all(parameter.grad is None for parameter in victim.pad.parameters())
    if not (victim.takes_spectrograms and isinstance(attacked, Reshaped)):
        levels = attacked.waveform.numpy() * 32768
        np.testing.assert_array_equal(levels, levels.astype(np.int16))
        assert not (attacked.waveform * ~audio.mask()).any()


@pytest.mark.parametrize(
    ("budget", "holds", "limit"),
    [
        (SampleBudget(0.01), samples_within, 0.01),
        (GainBudget(0.2), gains_within, 0.2),
        (SpeakerBudget(0.999), speaker_kept, 0.999),
    ],
)
def test_the_runner_holds_an_attack_that_ignores_its_budget(attacker, audio, budget, holds, limit):
    torch.manual_seed(0)
    wild = Reshaped(audio, 2 * torch.randn(2, audio.spectrogram.features.shape[1], 1).expand(-1, -1, 256))
    attack = Transform(lambda _: wild, budget)
    with torch.no_grad():
        assert not holds(limit, attacker.victim, audio, attacker.victim.received(wild))
        assert holds(limit, attacker.victim, audio, run_attack(attack, attacker.victim, audio))


@pytest.mark.parametrize("seed", range(3))
def test_no_weights_take_the_filter_past_its_limit(seed):
    torch.manual_seed(seed)
    universal, impulse = UniversalFilter(np.log(4)), torch.eye(8001)[[4000]]
    universal.knots.data = torch.randn_like(universal.knots) * torch.tensor([[20.0], [0.5]])
    gains = np.abs(np.fft.rfft(universal(Audio(impulse)).waveform[0].detach().numpy()))[20:-20]
    assert (gains.min(), gains.max()) == pytest.approx((0.5, 2), rel=0.02)
