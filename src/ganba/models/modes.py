"""Holding a network still, and letting it learn. `requires_grad` always says which parameters may learn."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn


def trainable(module: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


@contextmanager
def frozen(*modules: nn.Module | None) -> Iterator[None]:
    """As deployed, and without gradients for their weights. Each is then left as it was found."""
    present = [module for module in modules if module is not None]
    parameters = [parameter for module in present for parameter in trainable(module)]
    learning = [layer for module in present for layer in module.modules() if layer.training]
    _switch(parameters, learning, False)
    try:
        yield
    finally:
        _switch(parameters, learning, True)


@contextmanager
def learning(module: nn.Module, parameters: list[nn.Parameter]) -> Iterator[None]:
    """Only these of its parameters learn. A part that has none of them keeps its statistics too."""
    _switch(parameters, [], True)
    module.train()
    for part in module.modules() if len(parameters) < len(list(module.parameters())) else ():
        if list(part.parameters()) and not trainable(part):
            part.eval()
    try:
        yield
    finally:
        module.eval()
        _switch(parameters, [], False)


def _switch(parameters: list[nn.Parameter], layers: list[nn.Module], is_on: bool) -> None:
    for parameter in parameters:
        parameter.requires_grad_(is_on)
    for layer in layers:
        layer.training = is_on
