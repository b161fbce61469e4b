"""Other people's detectors and speaker models: scoring, training, saving and exporting them."""

import copy
import sys
from dataclasses import replace

import kaldi_native_fbank as kaldi
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch import nn

import ganba
from ganba.errors import InputError
from ganba.evaluation.thresholds import Calibration, OperatingPoint
from ganba.export.bundle import write_bundle
from ganba.export.foreign import foreign_graph
from ganba.export.graph import trace_graph
from ganba.export.tandem import Tandem
from ganba.features.batches import HeldClips, load_batch
from ganba.features.clips import Audio
from ganba.features.fbank import KaldiFbank
from ganba.models.asv.embedder import ForeignEmbedder
from ganba.models.asv.verifier import Verifier
from ganba.models.foreign import ForeignGraph, ForeignModule
from ganba.models.own import OwnCode
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.foreign import ForeignDetector
from ganba.models.pad.loading import build_detector, load_detector
from ganba.pipeline.own_models import own_digest
from ganba.simulate.talkers import draw_talker, speak
from ganba.storage import load_tensors
from ganba.training.loop import Objective, Trainer
from tests import team_models

FIXED, RECURRENT, SPEAKER = (
    f"tests.team_models:{name}" for name in ("FixedDetector", "RecurrentDetector", "RecurrentSpeaker")
)
OWN = OwnCode.of([FIXED, RECURRENT, SPEAKER])


def detector(address):
    return build_detector(PadSpec("theirs", 64, address=address), OWN).eval()


def wrapped(function):
    module = nn.Module()
    module.forward = function
    return module


@pytest.fixture(scope="module")
def clips():
    rng = np.random.default_rng(0)
    return [
        Audio(torch.tensor(speak(draw_talker("fm"[n % 2], rng), rng))[None].float()).rounded().waveform[0]
        for n in range(3)
    ]


@pytest.mark.parametrize(("samples", "starts"), [(8000, [0]), (8001, [0, 1]), (20_000, [0, 6000, 12_000])])
def test_a_model_of_one_length_is_slid_over_the_clip(clips, samples, starts):
    pad, clip = detector(FIXED), clips[0][:samples]
    margins = [pad.foreign.network(clip[None, start : start + 8000]).item() for start in starts]
    assert pad.score(Audio(clip[None])).item() == pytest.approx(np.mean(margins) - np.std(margins) / 2, abs=0.02)


def test_a_short_clip_is_repeated_to_fill_the_window(clips):
    pad, clip = detector(FIXED), clips[0][4000:7000]
    assert pad.score(Audio(clip[None])).item() == pytest.approx(
        pad.foreign.network(clip.repeat(3)[None, :8000]).item(), abs=1e-5
    )


@pytest.mark.parametrize("address", [FIXED, RECURRENT])
def test_no_clip_hears_the_padding_of_its_batch(clips, address):
    pad, held = detector(address), HeldClips([clip.numpy() for clip in clips])
    alone = [pad.score(Audio(clip[None])).item() for clip in clips]
    assert pad.score(load_batch(held, np.arange(3), "cpu")).tolist() == pytest.approx(alone, abs=1e-5)


def test_a_model_of_any_length_gives_its_own_score(clips):
    pad = detector(RECURRENT)
    assert pad.score(Audio(clips[0][None])).item() == pytest.approx(
        pad.foreign.network(clips[0][None]).item(), abs=1e-5
    )


def test_a_usual_length_is_found_without_being_stated():
    assert ForeignModule("theirs", nn.Linear(64_600, 1)).window == 64_600


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (nn.Linear(12_345, 1), "attribute window_samples"),
        (nn.Linear(64_600, 2), "gives 2 numbers a clip.*bona fide one less the other"),
        (wrapped(lambda x: (x, x.sum(1))), "gives a tuple"),
        (wrapped(lambda x: x.sum()), r"gives \[\] for two clips"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(network, message):
    with pytest.raises(InputError, match=message):
        ForeignDetector(PadSpec("theirs", 64), ForeignModule("theirs", network))


@pytest.mark.parametrize(
    ("function", "has_gradients"),
    [
        (lambda x: x.sum(1), True),
        (lambda x: x.mul_(32768).sum(1), True),
        (lambda x: x.detach().sum(1), False),
        (lambda x: torch.from_numpy(x.numpy().sum(1)), False),
        (lambda x: x.detach().sum(1) * torch.ones(1, requires_grad=True), False),
    ],
)
def test_it_is_known_whether_gradients_reach_the_waveform(function, has_gradients):
    assert ForeignModule("theirs", wrapped(function)).has_gradients is has_gradients


def test_frozen_parameters_and_their_statistics_stay_as_they_are():
    pad = detector(FIXED)
    before, flags = copy.deepcopy(pad.state_dict()), [parameter.requires_grad for parameter in pad.parameters()]
    objective = Objective(
        "pad", pad, lambda module, draw: module(torch.randn(4, 8000)).square().mean(), 0.1, weight_decay=0.1
    )
    Trainer("test", torch.device("cpu"), 0).fit([objective], 3)
    moved = {name.split(".")[2] for name, value in pad.state_dict().items() if not torch.equal(value, before[name])}
    assert moved == {"head"}
    assert [parameter.requires_grad for parameter in pad.parameters()] == flags
    assert not any(layer.training for layer in pad.modules())


@pytest.mark.filterwarnings("ignore:.*weight_norm. is deprecated")
def test_a_module_with_tied_and_computed_weights_is_probed_unharmed_copied_and_saved(tmp_path):
    tied, norm = nn.Linear(4, 4), nn.BatchNorm1d(4)
    network = nn.Sequential(nn.utils.weight_norm(nn.Linear(16_000, 4)), norm, tied, tied, nn.Linear(4, 1))
    pad = ForeignDetector(PadSpec("theirs", 64), ForeignModule("theirs", network))
    assert network.training and norm.num_batches_tracked == 0
    copy.deepcopy(pad).save(tmp_path / "pad")
    assert load_tensors(tmp_path / "pad")[0].keys() == pad.state_dict().keys()


def test_saved_weights_import_nothing_that_the_user_has_not_named(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open('ran', 'w')\nfrom tests.team_models import RecurrentDetector as load\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    pad = detector(RECURRENT)
    pad.spec = PadSpec("theirs", 64, address="planted:load")
    pad.save(tmp_path / "pad")
    Verifier(ForeignEmbedder(ForeignModule("planted:load", team_models.RecurrentSpeaker()))).save(tmp_path / "asv")
    for own in (None, OWN):
        for load, name in ((load_detector, "pad"), (Verifier.load, "asv")):
            with pytest.raises(InputError, match=r"'planted:load', which is never imported"):
                load(tmp_path / name, own)
    assert "planted" not in sys.modules and not (tmp_path / "ran").exists()
    audio = Audio(torch.rand(1, 17_000))
    assert load_detector(tmp_path / "pad", OwnCode.of("planted:load")).score(audio) == pad.score(audio)
    del sys.modules["planted"]


class Scaled(nn.Module):
    """As a config file might set it up."""

    def __init__(self, gain=1.0, offset=0.0):
        super().__init__()
        torch.manual_seed(0)
        self.gain, self.network = gain, team_models.RecurrentSpeaker()
        self.register_buffer("offset", torch.tensor(offset), persistent=False)
        self.register_buffer("unused", torch.ones((), dtype=torch.bfloat16))

    def forward(self, waveform):
        return (self.network(waveform) * self.gain).tanh() + self.offset


def test_a_change_outside_the_weights_shows_in_the_fingerprint_and_a_large_one_in_the_asvs_identity(tmp_path):
    settings = [(), (), (1.00001,), (1.0, 1e-6), (30.0,)]
    embedders = [ForeignEmbedder(ForeignModule("theirs:load", Scaled(*each))) for each in settings]
    fingerprints = [own_digest(embedder, tmp_path) for embedder in embedders]
    assert fingerprints[0] == fingerprints[1] and len(set(fingerprints)) == 4
    identities = [Verifier(embedder).identity() for embedder in embedders]
    assert len(set(identities[:4])) == 1 and identities[4] != identities[0]


def test_digital_silence_does_not_switch_an_attack_off(clips):
    def by_magnitudes(waveform):
        frames = waveform.unfold(1, 400, 400)
        return (frames[..., ::2].square() + frames[..., 1::2].square()).sqrt().mean((1, 2))

    padded = np.pad(clips[0].numpy(), (0, 1600))
    result = ganba.attack(wrapped(by_magnitudes), padded, "waveform-pgd", 0.1, steps=3)
    assert result.after.score > 1.05 * result.before.score


def kaldi_fbank(waveform):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, "hamming", 80
    online = kaldi.OnlineFbank(options)
    online.accept_waveform(16000, (waveform * 32768).tolist())
    online.input_finished()
    frames = np.stack([online.get_frame(i) for i in range(online.num_frames_ready)])
    return frames - frames.mean(0)


def test_the_filter_banks_are_kaldis(clips):
    np.testing.assert_allclose(KaldiFbank(80)(clips[0][None] + 0.01)[0], kaldi_fbank(clips[0] + 0.01), atol=5e-3)


def test_an_onnx_speaker_model_gets_what_wespeaker_gives_its_own(clips, tmp_path):
    weights = team_models.write_fbank_speaker(tmp_path / "speaker.onnx")
    verifier = Verifier(ForeignEmbedder(ForeignGraph.read(tmp_path / "speaker.onnx")))
    theirs = [np.abs(kaldi_fbank(clip)).mean(0) @ weights for clip in clips[:2]]
    ours = [verifier.embed(Audio(clip[None])) for clip in clips[:2]]
    cosine = theirs[0] @ theirs[1] / np.linalg.norm(theirs[0]) / np.linalg.norm(theirs[1])
    assert verifier.compare("cosine", *ours).item() == pytest.approx(cosine, abs=1e-4)
    assert not verifier.embedder.has_gradients


@pytest.mark.parametrize("content", [b"", b"not a model"])
def test_a_file_that_is_no_onnx_model_is_named(tmp_path, content):
    (tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.onnx is not an ONNX model"):
        ForeignGraph.read(tmp_path / "bad.onnx")


def test_a_model_that_no_exporter_can_follow_is_refused():
    # Tracing would build its example's answer into the graph.
    network = wrapped(lambda x: torch.tensor([hash(clip.numpy().tobytes()) % 1000 for clip in x.detach()]) + x.sum(1))
    with pytest.raises(InputError, match="cannot be exported to ONNX"):
        foreign_graph(ForeignModule("theirs", network))


def fbank_speaker(folder):
    team_models.write_fbank_speaker(folder / "speaker.onnx", batch=1, opset=11)
    return ForeignGraph.read(folder / "speaker.onnx")


def waveform_speaker(folder):
    network = nn.Sequential(nn.Linear(4000, 6), nn.Tanh())
    onnx.save(trace_graph(network, {"x": torch.ones(1, 4000)}, ["y"], {}), folder / "speaker.onnx")
    return ForeignGraph.read(folder / "speaker.onnx")


@pytest.mark.parametrize(("address", "speaker"), [(FIXED, fbank_speaker), (RECURRENT, waveform_speaker)])
def test_their_bundle_gives_their_scores_and_needs_none_of_their_files(clips, tmp_path, address, speaker):
    pad, verifier, bundle = detector(address), Verifier(ForeignEmbedder(speaker(tmp_path))), tmp_path / "bundle"
    bundle.mkdir()
    tandem = Tandem(pad, verifier, "cosine", {"wide": OperatingPoint(Calibration(2, 1, -1e6), 0.999)})
    assert write_bundle(bundle, tandem, {}, [clip.numpy() for clip in clips]) < 1e-3
    (tmp_path / "speaker.onnx").unlink()
    system = ganba.System(bundle)
    voiceprint = replace(system.enrol([clips[0].numpy()] * 2), fingerprints=())
    assert [system.verify(voiceprint, clip.numpy()).accepted for clip in clips] == [True, False, False]
    batch = torch.stack([clip[:9000] for clip in clips])
    (scores,) = onnxruntime.InferenceSession(bundle / "pad.onnx").run(None, {"waveform": batch.numpy()})
    np.testing.assert_allclose(scores, 2 * pad.score(Audio(batch)).detach() + 1, atol=1e-3)
    np.testing.assert_allclose(scores, ganba.load_pad(bundle, trust=address)(batch), atol=1e-3)
    with pytest.raises(InputError, match="never imported"):
        ganba.load_pad(bundle)
    assert Verifier.load(bundle / "asv.safetensors").identity() == system.manifest.asv_id
    assert not any(team_models.__file__.encode() in file.read_bytes() for file in bundle.iterdir())
