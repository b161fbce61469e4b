import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import ganba
from ganba import InputError, System
from ganba.evaluation.thresholds import Calibration, OperatingPoint
from ganba.export.bundle import write_bundle
from ganba.export.tandem import Tandem
from ganba.models.asv.embedder import XVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.runtime.manifest import FILES


def graph(bundle, name):
    return onnxruntime.InferenceSession(bundle / f"{name}.onnx", providers=["CPUExecutionProvider"])


def test_graphs_have_the_public_names(bundle):
    names = {
        name: [[port.name for port in ports] for ports in (session.get_inputs(), session.get_outputs())]
        for name, session in ((name, graph(bundle, name)) for name in ("pad", "asv", "tandem"))
    }
    assert names == {
        "pad": [["waveform"], ["score"]],
        "asv": [["waveform"], ["embedding"]],
        "tandem": [["waveform", "voiceprint"], ["score", "pad_score", "asv_score"]],
    }


@pytest.mark.parametrize("shape", [(1, 400), (1, 10_480), (3, 10_640), (2, 100_001)])
def test_load_pad_equals_the_graph_and_has_gradients(bundle, clips, shape):
    waveform = torch.tensor(np.resize(np.concatenate(clips), shape), requires_grad=True)
    score = ganba.load_pad(bundle)(waveform)
    score.sum().backward()
    (expected,) = graph(bundle, "pad").run(None, {"waveform": waveform.detach().numpy()})
    np.testing.assert_allclose(score.detach(), expected, atol=1e-4)
    assert waveform.grad.isfinite().all()
    assert waveform.grad.any()


def test_scores_are_calibrated(system, ranked):
    _, _, clips, raw = ranked
    np.testing.assert_allclose([system.score(clip).score for clip in clips], 3 * np.array(raw) - 0.7, atol=1e-4)


@pytest.mark.parametrize("architecture", ["resnet34", "senet50", "widecnn"])
def test_other_networks_export_and_a_bad_voiceprint_never_passes(architecture, clips, tmp_path):
    torch.manual_seed(1)
    pad, verifier = build_detector(PadSpec(architecture, 64, ())), Verifier(XVector(16), 8)
    assert (
        write_bundle(
            tmp_path,
            Tandem(pad, verifier, "bvector", {"wide": OperatingPoint(Calibration(1, 0, -1e6), -1e6)}),
            {},
            clips[:1],
        )
        < 1e-3
    )
    assert pad.training
    voiceprints = np.array([1, np.nan, np.inf, 0], np.float32)[:, None].repeat(8, axis=1)
    feed = {"waveform": np.stack([clips[0]] * 4), "voiceprint": voiceprints}
    assert np.isneginf(graph(tmp_path, "tandem").run(["score"], feed)[0]).tolist() == [False, True, True, True]


def test_bundle_describes_itself_without_paths(bundle):
    manifest = json.loads((bundle / "bundle.json").read_bytes(), parse_constant=pytest.fail)
    assert manifest["parity"] < 1e-3
    assert manifest["about"] == {"eer": None, "note": "é"}
    for file in bundle.iterdir():
        for folder in (bundle, Path(ganba.__file__).parent, Path(torch.__file__).parent):
            assert bytes(folder) not in file.read_bytes()


def test_asv_id_follows_the_embedding_and_not_the_back_end():
    verifier = Verifier(XVector(16), 8)
    before = verifier.identity()
    verifier.back_ends["plda"].mean += 1
    assert verifier.identity() == before
    verifier.centre += 1
    assert verifier.identity() != before


@pytest.mark.parametrize("name", [*FILES, "bundle.json"])
@pytest.mark.parametrize("load", [System, ganba.load_pad])
def test_damaged_or_missing_file_is_named(bundle, tmp_path, name, load):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    (copy / name).write_bytes((bundle / name).read_bytes()[:-5])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        load(copy)
    (copy / name).unlink()
    with pytest.raises(InputError, match=name):
        load(copy)


@pytest.mark.parametrize(("edit", "cause"), [({"format_version": 3}, "newer"), ({"pad_threshold": -9}, "edited")])
def test_edited_manifest_is_refused(bundle, tmp_path, edit, cause):
    path = shutil.copytree(bundle, tmp_path / "copy") / "bundle.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | edit))
    with pytest.raises(InputError, match=cause):
        System(path.parent)
