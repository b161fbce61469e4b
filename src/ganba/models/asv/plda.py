"""Standard PLDA: x = mean + V·speaker + U·channel + diagonal noise."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

EM_PASSES = 30
NOISE_FLOOR = 1e-6
NEAREST_SHARE, FEWEST_NEAREST = 0.1, 10


@dataclass(frozen=True)
class PldaModel:
    mean: np.ndarray
    between: np.ndarray
    within: np.ndarray


def fit_plda(vectors: np.ndarray, speakers: np.ndarray, passes: int = EM_PASSES) -> PldaModel:
    """Maximum likelihood by EM, from [clips, size] vectors and each one's speaker index."""
    mean = vectors.mean(0, dtype=np.float64)
    centred = vectors - mean
    total, size = centred.shape
    counts = np.bincount(speakers)
    sums = np.zeros((len(counts), size))
    np.add.at(sums, speakers, centred)
    scatter, identity = centred.T @ centred, np.eye(size)

    between = sums.T @ (sums / counts[:, None]) / total
    within = scatter / total - between + NOISE_FLOOR * identity
    noise = np.full(size, np.linalg.eigvalsh(within)[0] / 2)
    v = np.linalg.cholesky(between + NOISE_FLOOR * identity)
    u = np.linalg.cholesky(within - np.diag(noise))
    for _ in range(passes):
        precision = np.linalg.inv(u @ u.T + np.diag(noise))
        # One eigendecomposition gives the posterior of every speaker, whatever its number of clips.
        gains, basis = np.linalg.eigh(v.T @ precision @ v)
        variances = 1 / (1 + counts[:, None] * gains)
        factors = (sums @ precision @ v @ basis * variances) @ basis.T
        speaker_speaker = basis * (counts @ variances) @ basis.T + factors.T * counts @ factors
        data_speaker = sums.T @ factors

        # Given the speaker, the channel factor is linear in what the speaker leaves unexplained.
        to_channel = u.T @ precision
        data_rest = scatter - data_speaker @ v.T
        speaker_rest = data_speaker.T - speaker_speaker @ v.T
        speaker_channel = speaker_rest @ to_channel.T
        channel_channel = (
            total * (identity - to_channel @ u) + to_channel @ (data_rest - v @ speaker_rest) @ to_channel.T
        )

        moments = np.block([[speaker_speaker, speaker_channel], [speaker_channel.T, channel_channel]])
        cross = np.hstack([data_speaker, data_rest @ to_channel.T])
        loadings = np.linalg.solve(moments, cross.T).T
        v, u = loadings[:, :size], loadings[:, size:]
        noise = np.maximum(np.diag(scatter - loadings @ cross.T) / total, NOISE_FLOOR)
    return PldaModel(mean, v @ v.T, u @ u.T + np.diag(noise))


class Plda(nn.Module):
    """The log-likelihood ratio that two [batch, size] embeddings share a speaker.

    With a `cohort` of other speakers, each side's score is counted in deviations above those of its nearest (adaptive
    symmetric normalisation). One threshold then suits common and rare voices, and clean and noisy audio.
    """

    cohort: Tensor | None
    mean: Tensor
    basis: Tensor
    between: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("cohort", None)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("basis", torch.eye(size))
        self.register_buffer("between", torch.ones(size))

    def adopt(self, model: PldaModel) -> None:
        """Store the model in the basis where the within-speaker covariance is I and the other is diagonal."""
        whitening = np.linalg.inv(np.linalg.cholesky(model.within)).T
        between, rotation = np.linalg.eigh(whitening.T @ model.between @ whitening)
        self.mean.copy_(torch.from_numpy(model.mean))
        self.basis.copy_(torch.from_numpy(whitening @ rotation))
        self.between.copy_(torch.from_numpy(between.clip(min=0)))

    def forward(self, enrolled: Tensor, test: Tensor) -> Tensor:
        (first, first_own), (second, second_own) = self._terms(enrolled), self._terms(test)
        scores = (first * second).sum(-1) + first_own + second_own
        if self.cohort is None:
            return scores
        others, others_own = self._terms(self.cohort)
        count = min(len(others), max(FEWEST_NEAREST, int(NEAREST_SHARE * len(others))))

        def normalised(side: Tensor, own: Tensor) -> Tensor:
            nearest = (side @ others.T + others_own).topk(count).values
            mean = nearest.mean(-1, keepdim=True)
            return (scores - own - mean[..., 0]) * (nearest - mean).square().mean(-1).clamp(min=1e-6).rsqrt()

        return (normalised(first, first_own) + normalised(second, second_own)) / 2

    def _terms(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """The ratio of two is the product of their first terms, plus the second term of each."""
        factors = (embeddings - self.mean) @ self.basis
        total, determinant = self.between + 1, 2 * self.between + 1
        own = factors * factors * (1 / total - total / determinant) + total.log() - determinant.log() / 2
        return factors * (self.between / determinant).sqrt(), own.sum(-1) / 2
