"""The state of an unfinished training, from which it resumes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor, nn

from ganba.storage import load_tensors, save_tensors
from ganba.training.optimiser import AdamW


@dataclass(frozen=True)
class Checkpoint:
    """`inputs` is a hash of everything that the training depends on. A checkpoint made with others is ignored."""

    path: Path
    inputs: str
    every_seconds: float

    def save(self, step: int, state: nn.Module, optimisers: Sequence[AdamW]) -> None:
        tensors = {f"state/{name}": tensor for name, tensor in state.state_dict().items()}
        for index, optimiser in enumerate(optimisers):
            tensors |= {f"{index}/{name}": tensor for name, tensor in optimiser.moments.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        save_tensors(self.path, tensors, {"step": step, "inputs": self.inputs})

    def restore(self, state: nn.Module, optimisers: Sequence[AdamW]) -> int:
        """Load the checkpoint if it fits, and return the number of steps done."""
        if not self.path.exists():
            return 0
        tensors, description = load_tensors(self.path)
        if description["inputs"] != self.inputs:
            return 0
        state.load_state_dict(_under(tensors, "state/"))
        for index, optimiser in enumerate(optimisers):
            for name, tensor in _under(tensors, f"{index}/").items():
                optimiser.moments[name].copy_(tensor)
        return description["step"]


def _under(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
