"""The state of an unfinished training, from which it resumes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor, nn
from torch.optim import Optimizer

from ganba.storage import load_tensors, save_tensors


@dataclass(frozen=True)
class Checkpoint:
    """`inputs` is a hash of everything that the training depends on. A checkpoint made with others is ignored."""

    path: Path
    inputs: str
    every_seconds: float

    def save(self, step: int, state: nn.Module, optimisers: Sequence[Optimizer]) -> None:
        tensors = {f"state/{name}": tensor for name, tensor in state.state_dict().items()}
        for index, optimiser in enumerate(optimisers):
            for parameter, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"{index}/{parameter}/{name}": tensor for name, tensor in moments.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        save_tensors(self.path, tensors, {"step": step, "inputs": self.inputs})

    def restore(self, state: nn.Module, optimisers: Sequence[Optimizer]) -> int:
        """Load the checkpoint if it fits, and return the number of steps done."""
        if not self.path.exists():
            return 0
        tensors, description = load_tensors(self.path)
        if description["inputs"] != self.inputs:
            return 0
        state.load_state_dict(_under(tensors, "state/"))
        for index, optimiser in enumerate(optimisers):
            parameters = optimiser.param_groups[0]["params"]
            moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, tensor in _under(tensors, f"{index}/").items():
                position, name = key.split("/")
                # Fused optimisers need each moment in its parameter's memory layout, which the file does not keep.
                like = tensor if name == "step" else parameters[int(position)].detach()
                moments[int(position)][name] = like.clone().copy_(tensor)
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        return description["step"]


def _under(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
