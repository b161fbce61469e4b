from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch

from ganba import SAMPLE_RATE, System
from ganba.audio.pcm import to_float32, to_int16
from ganba.evaluation.thresholds import Calibration, OperatingPoint
from ganba.export.bundle import write_bundle
from ganba.export.tandem import Tandem
from ganba.features.clips import Audio
from ganba.models.asv.embedder import XVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.simulate.talkers import draw_talker, speak


@pytest.fixture(scope="session")
def ranked():
    """Untrained networks, and clips from the PAD's lowest score to its highest."""
    rng = np.random.default_rng(0)
    talkers = [draw_talker("fm"[n % 2], rng) for n in range(6)]
    clips = [to_float32(to_int16(np.concatenate([speak(talker, rng), speak(talker, rng)]))) for talker in talkers]
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        pad, verifier = build_detector(PadSpec("lcnn", 64, (4, 4, 8))).eval(), Verifier(XVector(32), 12).eval()
        # Centred, the embeddings of an untrained network still tell clips apart.
        vectors = [verifier.embedder(Audio(torch.tensor(clip)[None])) for clip in clips]
        verifier.centre.copy_(torch.cat(vectors).mean(0))
        scores = [pad.score(Audio(torch.tensor(clip)[None])).item() for clip in clips]
    return pad, verifier, [clips[n] for n in np.argsort(scores)], sorted(scores)


@pytest.fixture(scope="session")
def clips(ranked):
    """The bundle's PAD rejects the first two and accepts the rest."""
    return ranked[2]


@pytest.fixture(scope="session")
def files(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for number, clip in enumerate(clips):
        soundfile.write(folder / f"{number} é [b].flac", to_int16(clip), SAMPLE_RATE)
    return sorted(folder.iterdir())


@pytest.fixture(scope="session")
def bundle(ranked, tmp_path_factory):
    pad, verifier, clips, scores = ranked
    folder, calibration = tmp_path_factory.mktemp("bundle"), Calibration(3.0, -0.7, (scores[1] + scores[2]) / 2)
    write_bundle(
        folder,
        Tandem(pad, verifier, "plda", {"wide": OperatingPoint(calibration, 3.5)}),
        {"eer": float("nan"), "note": "é"},
        clips[:2],
    )
    return folder


@pytest.fixture(scope="session")
def system(bundle):
    return System(bundle, "cpu", threads=1)


@pytest.fixture(scope="session")
def voiceprint(system, clips):
    """As version 0.1 made them, without fingerprints, so that its own clip can stand for its speaker."""
    return replace(system.enrol(clips[5]), fingerprints=())
