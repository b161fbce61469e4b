import resource
import signal
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from ganba import InputError, System, Voiceprint
from ganba.audio.pcm import to_int16

HAS_CUDA = "CUDAExecutionProvider" in onnxruntime.get_available_providers()


def test_paths_bytes_and_arrays_agree(system, files, clips):
    forms = [files[0], str(files[0]), files[0].read_bytes(), clips[0], clips[0].astype(float), to_int16(clips[0])]
    assert len({system.score(form) for form in forms}) == 1


def test_a_score_does_not_depend_on_its_batch(system, clips):
    equal = [clip[:16_000] for clip in clips]
    batch = [equal[0], np.full(16_000, np.nan), clips[1], b"junk", *equal[1:], *clips]
    for audio, result in zip(batch, system.score_each(batch), strict=True):
        if isinstance(audio, bytes) or np.isnan(audio).any():
            assert isinstance(result, InputError)
        else:
            assert result.score == pytest.approx(system.score(audio).score, abs=1e-6)


def test_threads_share_a_system(bundle, system, voiceprint, clips):
    fresh = System(bundle, "cpu", threads=1)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda clip: fresh.verify(voiceprint, clip), clips * 4))
    assert found == [system.verify(voiceprint, clip) for clip in clips] * 4


def test_verification_needs_both_systems(system, voiceprint, clips):
    results = [system.verify(voiceprint, clip) for clip in clips]
    assert [result.rejected_by for result in results] == ["pad", "pad", "asv", "asv", "asv", None]
    assert [result.score for result in results] == [None] * 5 + [results[5].asv_score]
    assert [system.score(clip).decision for clip in clips] == ["spoof"] * 2 + ["bonafide"] * 4


def test_enrolment_averages_and_refuses_spoofs(system, files):
    both = system.enrol(files[3:5])
    np.testing.assert_allclose(both.embedding, np.mean([system.enrol(f).embedding for f in files[3:5]], 0), atol=1e-6)
    with pytest.raises(InputError, match=r"0 é .*PAD rejects"):
        system.enrol([files[4], files[0]])
    with pytest.raises(InputError, match="no audio"):
        system.enrol([])


@pytest.mark.parametrize(("change", "cause"), [({"asv_id": "x"}, "another ASV"), ({"embedding": (1.0,)}, "1 numbers")])
def test_foreign_voiceprint_is_refused(system, voiceprint, clips, change, cause):
    with pytest.raises(InputError, match=cause):
        system.verify(replace(voiceprint, **change), clips[5])


@pytest.mark.parametrize("embedding", [(0.0, 0.0), (np.nan, 1.0), (1e300, 1.0), (), ("a",)])
def test_damaged_voiceprint_is_refused(voiceprint, embedding):
    with pytest.raises(InputError, match="damaged"):
        Voiceprint.from_json(replace(voiceprint, embedding=embedding).to_json())


def test_overwriting_makes_a_voiceprint_private(voiceprint, tmp_path):
    path, link = tmp_path / "alice.json", tmp_path / "link.json"
    path.touch(0o644)
    link.symlink_to(path)
    voiceprint.save(link, overwrite=True)
    assert link.is_symlink() and Voiceprint.load(path) == voiceprint
    assert path.stat().st_mode & 0o077 == 0


def test_a_failed_write_leaves_the_old_voiceprint_and_nothing_else(voiceprint, tmp_path):
    voiceprint.save(tmp_path / "alice.json")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        for name in ("alice.json", "new.json"):
            with pytest.raises(InputError, match="Cannot write"):
                replace(voiceprint, clips=9).save(tmp_path / name, overwrite=name == "alice.json")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [Voiceprint.load(path) for path in tmp_path.iterdir()] == [voiceprint]


def test_a_voiceprint_of_version_0_1_opens():
    text = '{"format_version": 1, "asv_id": "0b93", "clips": 2, "embedding": [0.5, -1.0]}\n'
    assert Voiceprint.from_json(text) == Voiceprint("0b93", 2, (0.5, -1.0))


def test_the_longest_clip_has_the_scores_and_the_decision_of_the_graph(bundle, system, voiceprint, clips):
    for clip in (np.resize(clips[number], 30 * 16_000) for number in (0, 3, 5)):
        feed = {"waveform": clip[None], "voiceprint": np.float32([voiceprint.embedding])}
        score, pad, asv = onnxruntime.InferenceSession(bundle / "tandem.onnx").run(None, feed)
        found = system.verify(voiceprint, clip)
        assert (found.accepted, found.pad_score, found.asv_score) == pytest.approx(
            (score[0] > -np.inf, *pad, *asv), abs=1e-5
        )


def test_voiceprint_file_is_private_and_survives_an_editor(voiceprint, tmp_path):
    path = tmp_path / "new" / "alice.json"
    voiceprint.save(path)
    assert path.stat().st_mode & 0o077 == 0
    path.write_text(path.read_text().replace(", ", ",\r\n"), encoding="utf-8-sig")
    assert Voiceprint.load(path) == voiceprint


@pytest.mark.parametrize(
    ("audio", "cause"),
    [
        (np.zeros((2, 9000)), "shape"),
        (np.zeros(9000, int), "int64"),
        (np.zeros(16_000 * 3901, np.int16), "3900 s"),
        (3, "int"),
    ],
)
def test_unclear_audio_is_refused(system, audio, cause):
    with pytest.raises(InputError, match=cause):
        system.score(audio)


@pytest.mark.skipif(HAS_CUDA, reason="onnxruntime has a CUDA provider")
@pytest.mark.parametrize("device", ["cuda", "tpu"])
def test_missing_device_is_an_error(bundle, device):
    with pytest.raises(InputError, match=device):
        System(bundle, device)


@pytest.mark.skipif(not HAS_CUDA, reason="onnxruntime has no CUDA provider")
def test_cuda_equals_cpu(bundle, system, voiceprint, clips):
    cuda = System(bundle, "cuda")
    for clip in clips:
        found, expected = cuda.verify(voiceprint, clip), system.verify(voiceprint, clip)
        assert (found.pad_score, found.asv_score) == pytest.approx((expected.pad_score, expected.asv_score), abs=1e-3)


def test_a_full_install_holds_all_that_the_inference_one_does():
    root = Path(__file__).parents[2]
    inference = {line for line in (root / "requirements-inference.txt").read_text().splitlines() if line[0] != "#"}
    assert inference < set(tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])


def test_inference_imports_no_training_library(bundle, files):
    script = (
        "import sys, ganba, ganba.cli.main\n"
        "system = ganba.System(sys.argv[1])\n"
        "assert system.verify(system.enrol(sys.argv[2]), sys.argv[3]).rejected_by == 'pad'\n"
        "assert 'pydantic' not in sys.modules\n"
        "import ganba.serving.server, ganba.runtime.drift\n"
        "assert not {'torch', 'mlflow', 'dvc', 'scipy', 'pandas', 'onnx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, bundle, files[5], files[0]], check=True)
