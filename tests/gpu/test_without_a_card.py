"""Tensors that hold no data but say that they are on a GPU, so that one left on the CPU is an error anywhere."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode

from ganba import device as devices
from ganba.errors import InputError
from ganba.features import conditions
from ganba.features.batches import batch_frames
from ganba.training.loop import Draw
from ganba.training.processes import Processes
from tests.gpu import paths

CUDA = torch.device("cuda", 0)


def converted(module, convert):
    """torch's own way swaps tensors in place, which fake ones do not allow."""
    for part in module.modules():
        for held in (part._parameters, part._buffers):
            held.update({name: convert(tensor) for name, tensor in held.items() if tensor is not None})
    return module


@pytest.fixture
def fake(monkeypatch):
    """Autograd needs a real card for its threads, so a gradient is only shaped as one."""
    monkeypatch.setattr(devices, "has_bfloat16", lambda device: False)
    monkeypatch.setattr(torch.autograd, "grad", lambda output, point: [torch.ones_like(point)])
    monkeypatch.setattr(torch, "set_grad_enabled", lambda is_on, keep=torch.set_grad_enabled: keep(False))
    monkeypatch.setattr(nn.Module, "_apply", converted)
    with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad():
        yield
        # Or leaving `no_grad` could not switch gradients back on for later tests.
        monkeypatch.undo()
    conditions._grain.cache_clear()


def test_a_tensor_left_on_the_cpu_is_noticed(fake):
    with pytest.raises(RuntimeError, match="device"):
        torch.ones(2, device=CUDA) + torch.ones(2)


def test_scoring(held, pad, fake):
    assert paths.scoring(held, pad, CUDA).is_cuda


@pytest.mark.parametrize("pad", ["lcnn", "pulsecnn"], indirect=True)
def test_attacks(held, pad, fake):
    assert all(paths.attacking(held, pad, attack, CUDA).is_cuda for attack in paths.attacks(CUDA).values())


@pytest.mark.parametrize("pad", ["widecnn", "pulsecnn"], indirect=True)
def test_training(corpus, pad, fake):
    for objective in paths.objectives(corpus, pad, CUDA):
        assert objective.loss(objective.module.to(CUDA), Draw(1, np.random.default_rng(0), Processes())).is_cuda


def test_batches_grow_with_the_cards_memory(monkeypatch):
    def frames(gigabytes):
        monkeypatch.setattr(
            torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=gigabytes << 30)
        )
        return batch_frames(CUDA)

    # PGD at the paper's size takes 9 GB for 50,000 frames.
    assert frames(8) * 9 / 50_000 < 4 and frames(80) == pytest.approx(10 * frames(8), rel=0.01)


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's card")
def test_a_card_that_torch_cannot_use_is_an_error_until_the_cpu_is_chosen(monkeypatch, tmp_path):
    monkeypatch.setattr(devices, "DEVICE_FILES", tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert devices.pick_device().type == "cpu"
    (tmp_path / "nvidia0").touch()
    with pytest.raises(InputError, match=r"NVIDIA card that torch .* cannot use"):
        devices.pick_device()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert devices.pick_device().type == "cpu"
