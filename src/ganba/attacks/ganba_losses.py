"""The generator's losses, Eq. 6 to 12. Probabilities are [batch, 2] with bona fide first; losses are [batch]."""

import torch
from torch import Tensor


def probabilities(margins: Tensor) -> Tensor:
    """The softmax of two logits, from their difference."""
    return torch.stack([margins, -margins], dim=-1).sigmoid()


def total_loss(pad_loss: Tensor, asv_loss: Tensor, beta: float) -> Tensor:
    """Eq. 6 (white box) and Eq. 10 (black box)."""
    return pad_loss + beta * asv_loss


def white_box_asv_loss(original_x_vectors: Tensor, attacked_x_vectors: Tensor) -> Tensor:
    """Eq. 7."""
    return torch.linalg.vector_norm(original_x_vectors - attacked_x_vectors, dim=-1)


def white_box_pad_loss(original: Tensor, attacked: Tensor, alpha: float) -> Tensor:
    """Eq. 8."""
    return torch.linalg.vector_norm(rerank(original, alpha) - attacked, dim=-1)


def rerank(original: Tensor, alpha: float) -> Tensor:
    """Eq. 9."""
    ranked = torch.cat([alpha * original.amax(-1, keepdim=True), original[:, 1:]], dim=-1)
    return ranked / ranked.sum(-1, keepdim=True)


def black_box_asv_loss(same_speaker_logits: Tensor) -> Tensor:
    """Eq. 11."""
    return 1 - same_speaker_logits.sigmoid()


def black_box_pad_loss(attacked: Tensor) -> Tensor:
    """Eq. 12."""
    return torch.linalg.vector_norm(attacked.new_tensor([1.0, 0.0]) - attacked, dim=-1)
