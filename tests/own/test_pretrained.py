"""The detector on a pretrained encoder, and several detectors as one."""

import copy
import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from scipy import signal
from torch import nn
from transformers import WhisperFeatureExtractor

import ganba
from ganba.errors import InputError
from ganba.evaluation.thresholds import Calibration, OperatingPoint
from ganba.export.bundle import write_bundle
from ganba.export.tandem import Tandem
from ganba.fast_layers import use_fast_layers
from ganba.features.clips import Audio
from ganba.models.asv.embedder import XVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.models.pad.panel import Panel
from ganba.models.pad.pretrained import FAMILIES, EncoderNetwork, fetch_encoder
from ganba.pipeline.create import profile_params
from ganba.pipeline.own_models import new_detector
from ganba.pipeline.params import check_params
from ganba.simulate.talkers import draw_talker, speak
from ganba.training.probe import Examples, fit_head, varied_rows
from tests.team_models import write_encoder


@pytest.fixture(scope="module")
def clip():
    rng = np.random.default_rng(0)
    return Audio(torch.tensor(speak(draw_talker("f", rng), rng))[None].float()).rounded().waveform[0].numpy()


def detector(encoder, **changes):
    settings = {"encoder": str(encoder), "revision": None, "layers": 2, "window_frames": 100} | changes
    params = profile_params("demo", "LA", None, None, changes=[f"pretrained.wav2vec2={json.dumps(settings)}"])
    return new_detector(check_params(params), "wav2vec2").eval()


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_its_features_are_those_of_the_whole_models_first_layers(tmp_path, clip, family):
    model, network = write_encoder(tmp_path, family), detector(tmp_path, layers=3).foreign.network
    window = signal.convolve(clip[:16_000], network.low_pass[0, 0], "same")
    inputs = torch.tensor((window - window.mean()) / window.std()).float()[None]
    if family == "whisper":
        extractor = WhisperFeatureExtractor(chunk_length=1)
        model, inputs = (
            model.encoder,
            extractor(inputs[0] / 20, sampling_rate=16_000, return_tensors="pt").input_features,
        )
    entering = []
    for name, layer in model.named_modules():
        if name.endswith(("fc2", "output_dense")):
            layer.register_forward_pre_hook(lambda _, inputs: entering.append(inputs[0][0].mean(0)))
    model(inputs)
    found = network.statistics(torch.tensor(clip[None, :16_000]))[0]
    np.testing.assert_allclose(found, torch.cat(entering), atol=1e-4)
    shorter = detector(tmp_path, layers=2).foreign.network.statistics(torch.tensor(clip[None, :16_000]))[0]
    np.testing.assert_allclose(shorter, found[: 2 * 16], atol=1e-5)


def test_the_fast_layers_have_the_outputs_and_the_gradients_of_transformers_own(tmp_path, clip):
    plain = write_encoder(tmp_path)
    use_fast_layers(fast := copy.deepcopy(plain))
    # Without its top band, as the encoder always hears it.
    narrow = signal.convolve(clip[:16_000] / clip.std(), signal.firwin(101, 3000, fs=16_000), "same")
    inputs = torch.tensor(np.stack([narrow, narrow[::-1] + 1])).float().requires_grad_()
    outputs = [model(inputs).last_hidden_state for model in (plain, fast)]
    torch.testing.assert_close(*outputs, atol=1e-4, rtol=0)
    expected, found = (torch.autograd.grad(each[..., 0].sum(), inputs)[0] for each in outputs)
    assert (found - expected).norm() < 1e-3 * expected.norm()
    assert list(plain.state_dict()) == list(fast.state_dict())


@torch.no_grad()
def test_neither_the_level_nor_the_top_of_the_band_moves_its_score(tmp_path, clip):
    write_encoder(tmp_path)
    pad, noisy = detector(tmp_path), clip + np.random.default_rng(0).normal(0, 0.01, len(clip))

    def features(waveform):
        return pad.foreign.network.statistics(torch.tensor(waveform[None, 4000:20_000].copy()).float())

    def change(hertz):
        cut = signal.convolve(noisy, signal.firwin(801, hertz, fs=16_000), "same")
        return (features(cut / 30) - features(noisy)).abs().max()

    assert change(7_100) < change(5_000) / 10


def test_only_its_head_learns_and_its_encoder_never_masks_or_drops(tmp_path):
    write_encoder(tmp_path)
    pad, windows = detector(tmp_path).train(), torch.randn(2, 16_000)
    assert {name.split(".")[2] for name, weights in pad.named_parameters() if weights.requires_grad} == {"head"}
    assert torch.equal(pad(windows), pad(windows)) and pad.has_gradients


def test_an_encoder_that_cannot_be_had_or_used_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"Without a network, run `hf download nobody/nothing --local-dir FOLDER`"):
        fetch_encoder("nobody/nothing", "0" * 40, 2, 100)
    with pytest.raises(InputError, match="full hash of one of its commits"):
        detector("facebook/wav2vec2-base-960h", revision="main")
    write_encoder(tmp_path)
    with pytest.raises(InputError, match="at least the 4 layers"):
        detector(tmp_path, layers=4)
    with pytest.raises(InputError, match="'bert' cannot be used"):
        EncoderNetwork('{"model_type": "bert"}', 100)


def test_a_teams_module_may_be_named_after_an_encoder():
    document = profile_params("demo", "LA", None, None, pad="wav2vec2:load")
    assert document["pads"] == ["own-wav2vec2"] and document["own"]["pads"] == {"own-wav2vec2": "wav2vec2:load"}


def test_the_head_finds_a_known_direction_whatever_the_features_scales():
    rng = np.random.default_rng(0)

    def examples(count):
        labels = rng.random(count) < 0.3
        features = rng.normal(size=(count, 5)) + np.outer(labels, [2, 0, 0, 0, 0])
        return Examples(features * [100, 1, 1, 0.01, 1] + 7, labels, np.full(count, ""))

    head, fresh = nn.Linear(5, 1), examples(4000)
    # Two unit Gaussians that lie 2 apart have an EER of 15.9 %.
    assert fit_head(head, examples(4000), examples(4000))["dev_eer_windows"] == pytest.approx(15.9, abs=2)
    accepted = head(torch.tensor(fresh.features).float())[:, 0].detach().numpy() > 0
    assert [np.mean(accepted[fresh.is_bonafide == label] != label) for label in (True, False)] == pytest.approx(
        [0.159] * 2, abs=0.03
    )


def test_neither_a_large_source_nor_a_large_page_drowns_a_small_one():
    sizes = [1000, 1000, 10, 900, 100]
    corpus = SimpleNamespace(
        rows=lambda _: np.arange(sum(sizes)),
        is_bonafide=np.repeat([True, False, False, False, False], sizes),
        sources=np.repeat(["", "", "neural:mimi", "calls.csv", "calls.csv"], sizes),
        clusters=np.repeat(np.arange(5), sizes),
    )
    rows = varied_rows(corpus, "train", 2 * 300, np.random.default_rng(0))
    # The spoofs' sources weigh 1, 0.6 and 1.4, and a page the square root of its size.
    assert np.bincount(corpus.clusters[rows]).tolist() == pytest.approx([300, 100, 60, 105, 35], abs=12)
    assert np.bincount(rows)[:1000].max() == 1


def test_a_bundle_of_two_detectors_rejects_what_either_vote_rejects(tmp_path, clip):
    write_encoder(tmp_path / "encoder")
    members = [build_detector(PadSpec("lcnn", 32, (4, 4, 8))).eval(), detector(tmp_path / "encoder")]
    panel, audio = Panel(members).eval(), Audio(torch.tensor(clip[None]))
    alone = torch.cat([member.score(audio) for member in members]).detach()
    panel.weights.copy_(torch.tensor([[2.0, 0.0], [0.5, 3.0]]))
    for votes, expected in (([0.2, 3], 2), ([2, 3], 3), ([-2, 9], -2), ([9, -3], -3)):
        panel.offsets.copy_(torch.tensor(votes) - panel.weights[0] @ alone)
        assert panel.score(audio).item() == pytest.approx(expected, abs=1e-4)

    (bundle := tmp_path / "bundle").mkdir()
    assert (
        write_bundle(
            bundle,
            Tandem(panel, Verifier(XVector(8)), "cosine", {"wide": OperatingPoint(Calibration(1, 0, 0), 0)}),
            {},
            [clip],
        )
        < 1e-3
    )
    result = ganba.System(bundle).score(clip)
    assert (result.decision, result.score) == ("spoof", pytest.approx(-3, abs=1e-3))
    assert ganba.load_pad(bundle)(audio.waveform).item() == pytest.approx(-3, abs=1e-3)
    assert not any(bytes(tmp_path) in file.read_bytes() for file in bundle.iterdir())
