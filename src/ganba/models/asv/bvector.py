"""The b-vector back end: verification as a binary classification of a pair."""

import torch
from torch import Tensor, nn

HIDDEN = 256


def b_vector(enrolled: Tensor, test: Tensor) -> Tensor:
    """Eq. 1."""
    return torch.cat([enrolled + test, (enrolled - test).abs(), enrolled * test], dim=-1)


class BVector(nn.Module):
    """The logit that two [batch, size] embeddings share a speaker."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(3 * size, HIDDEN),
            nn.ReLU(),
            nn.Dropout(0.3),
            nn.Linear(HIDDEN, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, 1),
        )

    def forward(self, enrolled: Tensor, test: Tensor) -> Tensor:
        return self.network(b_vector(enrolled, test))[..., 0].float()
