import json

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from scipy.stats import multivariate_normal

from benchmarks.plain import PlainLcnn
from ganba.errors import InputError
from ganba.features.clips import Audio, Reshaped
from ganba.features.frames import sample_count
from ganba.features.spectrogram import log_spectrogram
from ganba.models.asv.bvector import b_vector
from ganba.models.asv.plda import Plda, PldaModel, fit_plda
from ganba.models.asv.tdnn import Tdnn
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector, load_detector


def with_spectrogram(features):
    silence = Audio(torch.zeros(1, sample_count(features.shape[1])))
    return Reshaped(silence, features - silence.spectrogram.features)


@pytest.mark.parametrize(("architecture", "count"), [("resnet34", 1_333_938), ("senet50", 1_092_594)])
def test_residual_networks_have_the_published_sizes(architecture, count):
    assert sum(p.numel() for p in build_detector(PadSpec(architecture, 64, ())).parameters()) == count


def test_the_full_tdnn_has_the_recipes_widths():
    tdnn = Tdnn(512)
    assert [layer.out_channels for layer in tdnn.body[::3]] == [512, 512, 512, 512, 1500]
    assert tdnn.embedding.weight.shape == (512, 3000)


def test_the_rewritten_lcnn_has_the_plain_ones_outputs_and_gradients():
    torch.manual_seed(0)
    tuned = build_detector(PadSpec("lcnn", 48, (6, 4, 8, 8, 4))).double().eval()
    plain = PlainLcnn.like(tuned).double().eval()
    windows = torch.randn(3, 48, 256, dtype=torch.float64, requires_grad=True)
    outputs = [network(windows) for network in (tuned, plain)]
    np.testing.assert_allclose(outputs[0].detach(), outputs[1].detach(), atol=1e-6)
    ours, theirs = (
        torch.autograd.grad(output.sum(), [windows, *network.parameters()])
        for output, network in zip(outputs, (tuned, plain), strict=True)
    )
    for first, second in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-9)


@pytest.mark.parametrize(("frames", "starts"), [(32, [0]), (33, [0, 1]), (64, [0, 32]), (70, [0, 19, 38])])
def test_a_score_pools_windows_that_cover_the_clip(pad, frames, starts):
    spectrogram = torch.randn(1, frames, 256)
    margins = [pad(spectrogram[:, start : start + 32]).item() for start in starts]
    expected = np.mean(margins) - np.std(margins) / 2
    assert pad.score(with_spectrogram(spectrogram)).item() == pytest.approx(expected, abs=1e-5)


def test_digital_silence_does_not_move_a_score(pad):
    spectrogram, silence = torch.randn(1, 64, 256), log_spectrogram(torch.zeros(1, sample_count(320)))
    padded = pad.score(with_spectrogram(torch.cat([spectrogram, silence], dim=1)))
    assert padded == pytest.approx(pad.score(with_spectrogram(spectrogram)), abs=1e-3)


def test_a_short_clip_is_repeated(pad):
    spectrogram = torch.randn(1, 20, 256)
    assert pad.score(with_spectrogram(spectrogram)) == pytest.approx(pad(spectrogram.repeat(1, 2, 1)[:, :32]), abs=1e-5)


@pytest.mark.parametrize("floor", [None, 30.0])
def test_gain_changes_no_score(floor):
    pad, windows = build_detector(PadSpec("lcnn", 32, (4, 4, 8), floor)).eval(), torch.randn(2, 32, 256) * 4
    np.testing.assert_allclose(pad(windows + 2.76).detach(), pad(windows).detach(), atol=1e-5)


def test_weights_round_trip_and_a_newer_format_is_refused(pad, tmp_path):
    pad.save(tmp_path / "pad")
    windows = torch.randn(2, 32, 256)
    assert torch.equal(load_detector(tmp_path / "pad").requires_grad_(False)(windows), pad(windows))
    save_file({}, tmp_path / "new", {"ganba": json.dumps({"format": 3, "description": {}})})
    with pytest.raises(InputError, match="format 3"):
        load_detector(tmp_path / "new")
    (tmp_path / "cut").write_bytes((tmp_path / "pad").read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        load_detector(tmp_path / "cut")


def test_equation_1():
    assert b_vector(torch.tensor([1.0, -2.0]), torch.tensor([3.0, 4.0])).tolist() == [4, 2, 2, 6, 3, -8]


def test_plda_recovers_the_model_that_its_data_came_from(rng):
    mean, v, u, noise = rng.normal(size=5), rng.normal(size=(5, 3)) / 2, rng.normal(size=(5, 2)), rng.uniform(0.3, 1, 5)
    # So few clips a speaker that the scatter of the speakers' means, EM's start, is far from the truth.
    speakers = np.repeat(np.arange(20_000), rng.integers(1, 4, 20_000))
    vectors = mean + (rng.normal(size=(20_000, 3)) @ v.T)[speakers] + rng.normal(size=(len(speakers), 2)) @ u.T
    vectors += rng.normal(size=vectors.shape) * np.sqrt(noise)
    model = fit_plda(vectors, speakers, passes=200)
    np.testing.assert_allclose(model.mean, mean, atol=0.05)
    np.testing.assert_allclose(model.between, v @ v.T, atol=0.1)
    np.testing.assert_allclose(model.within, u @ u.T + np.diag(noise), atol=0.1)
    assert np.abs(fit_plda(vectors, speakers, passes=0).between - v @ v.T).max() > 0.5


def test_plda_scores_are_the_ratio_of_two_gaussians(rng):
    v, u = rng.normal(size=(2, 4, 4))
    model = PldaModel(rng.normal(size=4), v @ v.T, u @ u.T + np.eye(4))
    plda, pairs, total = Plda(4), rng.normal(size=(10, 8)) * 2, model.between + model.within
    plda.adopt(model)
    same, different = (
        multivariate_normal(np.tile(model.mean, 2), np.block([[total, shared], [shared, total]])).logpdf(pairs)
        for shared in (model.between, np.zeros((4, 4)))
    )
    np.testing.assert_allclose(plda(*torch.tensor(pairs).float().chunk(2, 1)), same - different, atol=1e-4)
