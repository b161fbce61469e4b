import numpy as np
import pytest
import torch
from torch.nn import functional

from ganba.attacks import convolutions
from ganba.attacks.convolutions import Conv3x3


@pytest.mark.parametrize("seed", range(24))
def test_its_gradients_are_torchs_own_at_any_size(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    monkeypatch.setattr(convolutions, "GROUP_NUMBERS", int(rng.integers(1, 2000)))
    batch, incoming, outgoing, height, width = map(int, rng.integers([1, 2, 1, 1, 1], [6, 7, 7, 14, 9]))
    layer = Conv3x3(incoming, outgoing).double()
    layout = torch.channels_last if seed % 2 else torch.contiguous_format
    maps = torch.randn(batch, incoming, height, width).double().contiguous(memory_format=layout)
    wanted = [*layer.parameters(), *([maps.requires_grad_()] if seed % 4 else [])]
    ours, theirs = layer(maps), functional.conv2d(maps, layer.weight, layer.bias, padding=1)
    assert ours.grad_fn.name() != theirs.grad_fn.name()
    gradient = torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(each.relu_(), wanted, gradient) for each in (ours, theirs)))
