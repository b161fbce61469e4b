"""These tests read no files, so that they run on a GPU host without the audio libraries."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from ganba.features.batches import HeldClips
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.models.pad.panel import Panel

NETWORKS = ("lcnn", "resnet34", "senet50", "widecnn", "pulsecnn", "panel")


@pytest.fixture
def held():
    rng = np.random.default_rng(0)
    return HeldClips(
        [(rng.normal(0, 2000, n) * np.sin(np.arange(n) / 3000) ** 4).astype(np.int16) for n in (19000, 70_000)]
    )


@pytest.fixture
def corpus(held):
    """Its two clips, as those of six speakers."""
    audio = HeldClips([held[row % 2] for row in range(12)])
    speakers, splits = (np.arange(12) // 2).astype(str), np.full(12, "train")
    return SimpleNamespace(audio=audio, speakers=speakers, splits=splits, is_bonafide=np.ones(12, bool))


def new_pad(name):
    torch.manual_seed(0)
    if name == "panel":
        return Panel([new_pad("pulsecnn"), new_pad("lcnn")]).eval()
    return build_detector(PadSpec(name, 32, (4, 4, 8), speech_only=name in ("pulsecnn", "widecnn"))).eval()


@pytest.fixture(params=NETWORKS)
def pad(request):
    return new_pad(request.param)
