"""A GMM of bona fide frames and one of spoofed frames, scored by their mean log-likelihood ratio."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from ganba.classical.clips import ClipFeatures, checked_clips, checked_labels, select
from ganba.classical.config import ClassicalConfig
from ganba.classical.interface import Device, Log, no_log
from ganba.classical.mixture import GPU_BLOCK_FRAMES, LOWEST_LOG_RESPONSIBILITY, Mixture, em_pass, moments
from ganba.classical.storage import load_classifier, save_classifier
from ganba.errors import InputError
from ganba.progress import track

# As a share of each coefficient's variance over the training set.
VARIANCE_FLOOR = 1e-3
SAMPLE_FRAMES_PER_COMPONENT = 100
SAMPLE_PASSES = 10
SCORING_BLOCK_FRAMES = 4096


class GmmRatio(nn.Module):
    """`features` `[batch, frames, coefficients]` to `score` `[batch]`."""

    centre: Tensor
    scale: Tensor
    bonafide: Tensor
    spoof: Tensor

    def __init__(self, centre: Tensor, scale: Tensor, bonafide: Tensor, spoof: Tensor) -> None:
        """`bonafide` and `spoof` are the natural parameters of mixtures over `(features - centre) / scale`."""
        super().__init__()
        for name, tensor in {"centre": centre, "scale": scale, "bonafide": bonafide, "spoof": spoof}.items():
            self.register_buffer(name, tensor)

    def forward(self, features: Tensor) -> Tensor:
        frame_moments = moments((features - self.centre) / self.scale)
        ratios = _log_likelihood(frame_moments, self.bonafide) - _log_likelihood(frame_moments, self.spoof)
        return ratios.mean(dim=1)


class GmmClassifier:
    def __init__(self, ratio: GmmRatio) -> None:
        self.ratio = ratio.eval()

    @property
    def coefficients(self) -> int:
        return len(self.ratio.centre)

    @classmethod
    def fit(
        cls,
        clips: ClipFeatures,
        is_bonafide: np.ndarray,
        config: ClassicalConfig,
        device: Device = "cpu",
        seed: int = 0,
        log: Log = no_log,
    ) -> Self:
        """Start each mixture on a sample of its class, then run EM over every frame."""
        labels = checked_labels(is_bonafide, len(clips))
        classes = {"bonafide": select(clips, np.flatnonzero(labels)), "spoof": select(clips, np.flatnonzero(~labels))}
        random = np.random.default_rng(seed)
        sample_size = SAMPLE_FRAMES_PER_COMPONENT * config.gmm_components
        width = clips[0].shape[-1]
        samples = {name: _sample_frames(members, width, sample_size, random) for name, members in classes.items()}
        deviation, centre = torch.std_mean(torch.cat(list(samples.values())).to(device), dim=0)
        # A coefficient that never varies would otherwise be divided by zero.
        scale = deviation.clamp(min=1e-6)

        def standardise(frames: Tensor) -> Tensor:
            return (frames.to(device) - centre) / scale

        mixtures = {
            name: _first_mixture(standardise(sample), config.gmm_components, name, random)
            for name, sample in samples.items()
        }
        for step in track(range(config.gmm_passes), "EM passes", config.gmm_passes):
            figures = {}
            for name, members in classes.items():
                chunks = map(standardise, _frame_chunks(members, width))
                mixtures[name], log_likelihood = em_pass(mixtures[name], chunks, VARIANCE_FLOOR)
                figures[f"{name}_log_likelihood"] = log_likelihood - float(scale.log().sum())
            log(step, figures)
        return cls(GmmRatio(centre, scale, *(mixtures[name].natural_parameters() for name in ("bonafide", "spoof"))))

    def score(self, clips: ClipFeatures) -> np.ndarray:
        scores = np.empty(len(clips), dtype=np.float32)
        for index, clip in enumerate(track(checked_clips(clips, self.coefficients), "GMM scores", len(clips))):
            blocks = torch.from_numpy(clip).to(self.ratio.centre.device).split(SCORING_BLOCK_FRAMES)
            scores[index] = sum(float(self.ratio(block[None])) * len(block) for block in blocks) / len(clip)
        return scores

    def save(self, path: Path) -> None:
        save_classifier(path, "gmm", self.ratio.state_dict())

    @classmethod
    def load(cls, path: Path) -> Self:
        """The classifier, on the CPU; `ratio.to(device)` moves it."""
        return cls(GmmRatio(**load_classifier(path, "gmm")))


def _log_likelihood(frame_moments: Tensor, parameters: Tensor) -> Tensor:
    log_densities = frame_moments @ parameters
    peak = log_densities.amax(dim=-1, keepdim=True)
    return log_densities.sub_(peak).clamp_(min=LOWEST_LOG_RESPONSIBILITY).exp_().sum(dim=-1).log() + peak[..., 0]


def _sample_frames(clips: ClipFeatures, coefficients: int, size: int, random: np.random.Generator) -> Tensor:
    """About `size` frames, spread evenly over the clips."""
    chosen = select(clips, np.sort(random.permutation(len(clips))[:size]))
    each = math.ceil(size / len(chosen))
    frames = [clip[random.permutation(len(clip))[:each]] for clip in checked_clips(chosen, coefficients)]
    return torch.from_numpy(np.concatenate(frames))


def _first_mixture(sample: Tensor, components: int, name: str, random: np.random.Generator) -> Mixture:
    # Components that start on equal frames, as digital silence gives, would never part.
    distinct = np.unique(sample.cpu().numpy(), axis=0)
    if len(distinct) < components:
        raise InputError(
            f"The {name} clips give {len(distinct)} distinct frames, too few for {components} Gaussians. "
            "Lower gmm_components, or train on more speech."
        )
    means = torch.from_numpy(random.choice(distinct, components, replace=False)).to(sample.device, torch.float64)
    mixture = Mixture(means.new_full((components,), 1 / components), means, torch.ones_like(means))
    for _ in range(SAMPLE_PASSES):
        mixture, _ = em_pass(mixture, [sample], VARIANCE_FLOOR)
    return mixture


def _frame_chunks(clips: ClipFeatures, coefficients: int) -> Iterator[Tensor]:
    """All frames, joined into chunks that are worth a transfer to the device."""
    pending: list[np.ndarray] = []
    frames = 0
    for count, clip in enumerate(checked_clips(clips, coefficients), start=1):
        pending.append(clip)
        frames += len(clip)
        if frames >= GPU_BLOCK_FRAMES or count == len(clips):
            yield torch.from_numpy(np.concatenate(pending))
            pending, frames = [], 0
