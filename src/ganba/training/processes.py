"""The processes that `torchrun` started for one stage."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1

    @property
    def is_first(self) -> bool:
        """The first process alone tracks, saves and scores."""
        return self.rank == 0

    def wait(self) -> None:
        if self.count > 1:
            distributed.barrier()


@contextmanager
def join_processes(device: torch.device) -> Iterator[Processes]:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Processes()
        return
    # The others wait while the first process validates, or while a slower one finishes its trials.
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=24))
    try:
        yield Processes(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
