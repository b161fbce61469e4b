import numpy as np
import pytest
import torch

from ganba.audio.decode import decode
from ganba.models.asv.embedder import XVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector


@pytest.fixture(scope="session")
def speech(real_data):
    """Real clips of different lengths, some longer than the mean-removal window."""
    files = sorted((real_data / "speech" / "talkers").rglob("*.flac"))[::200]
    return [torch.from_numpy(decode(file)) for file in files]


@pytest.fixture
def pad():
    torch.manual_seed(0)
    return build_detector(PadSpec("lcnn", 32, (4, 4, 8))).eval().requires_grad_(False)


@pytest.fixture
def verifier():
    torch.manual_seed(0)
    return Verifier(XVector(16), 8).eval().requires_grad_(False)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
