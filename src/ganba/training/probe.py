"""Fitting a head to a frozen encoder, whose features are computed once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from ganba.corpus.store import PackedStore
from ganba.device import mixed_precision
from ganba.features.augment import as_recorded_elsewhere
from ganba.features.batches import BATCH_FRAMES, to_waveform
from ganba.features.spectrogram import HOP_SAMPLES
from ganba.metrics.curves import eer
from ganba.models.pad.pretrained import EncoderNetwork
from ganba.progress import track
from ganba.training.crops import crop

# The inverse strengths of the penalty, strongest first.
PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
# Points of dev EER that are not worth a weaker penalty, which carries over worse to methods that dev lacks.
TOLERANCE = 0.5
CHANGED_SHARE, CODED_SHARE = 0.5, 0.25


class Examples(NamedTuple):
    """Each source of recordings counts as much as any other, so that a large one does not drown a small one."""

    features: np.ndarray
    is_bonafide: np.ndarray
    sources: np.ndarray


@torch.no_grad()
def window_features(
    network: EncoderNetwork,
    audio: PackedStore,
    rows: np.ndarray,
    rng: np.random.Generator,
    encode: Callable[[np.ndarray, np.random.Generator], np.ndarray] | None = None,
    with_rooms: bool = True,
) -> np.ndarray:
    """For a random window of each row. With `encode`, a lossy codec, some are changed as recordings differ."""
    device, parts = network.low_pass.device, []
    size = max(1, BATCH_FRAMES[device.type] * HOP_SAMPLES // network.window_samples // 2)
    for start in track(range(0, len(rows), size), "encoder features"):
        levels = crop((audio[row] for row in rows[start : start + size]), network.window_samples, rng).numpy()
        windows = to_waveform(torch.from_numpy(levels).to(device))
        for row in range(len(levels)):
            if encode and rng.random() < CHANGED_SHARE:
                coded = encode(levels[row], rng) if rng.random() < CODED_SHARE else levels[row]
                windows[row] = as_recorded_elsewhere(to_waveform(torch.from_numpy(coded).to(device)), rng, with_rooms)
        with mixed_precision(device):
            parts.append(network.statistics(windows).cpu().numpy())
    return np.concatenate(parts)


def balanced_draw(groups: Sequence[np.ndarray], count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` rows, as many from each group, and within a group each about as often."""
    return np.concatenate([np.resize(rng.permutation(rows), max(1, count // len(groups))) for rows in groups])


def fit_head(head: nn.Linear, train: Examples, dev: Examples) -> dict[str, float]:
    """Logistic regression, with its penalty chosen on dev. Returns that and its dev EER, a mean over the sources."""
    mean, deviation = train.features.mean(0), train.features.std(0) + 1e-6
    features, fitted = (train.features - mean) / deviation, []
    model = LogisticRegression(max_iter=300, class_weight="balanced", warm_start=True)
    for penalty in PENALTIES:
        # Scaled so that the same values suit any number of examples.
        model.set_params(C=penalty * 100 / len(features)).fit(features, train.is_bonafide)
        weights = model.coef_[0] / deviation
        bias = model.intercept_[0] - weights @ mean
        fitted.append((_mean_eer(dev, dev.features @ weights), penalty, weights, bias))
    best = min(rate for rate, *_ in fitted)
    rate, penalty, weights, bias = next(each for each in fitted if each[0] <= best + TOLERANCE)
    head.load_state_dict({"weight": torch.tensor(weights[None]), "bias": torch.tensor([bias])})
    return {"penalty": penalty, "dev_eer_windows": rate}


def _mean_eer(examples: Examples, scores: np.ndarray) -> float:
    def part(source: str, is_bonafide: bool) -> np.ndarray:
        of_class = examples.is_bonafide == is_bonafide
        own = of_class & (examples.sources == source)
        # A source of one class is set against all of the other.
        return scores[own if own.any() else of_class]

    return float(np.mean([eer(part(source, True), part(source, False)) for source in np.unique(examples.sources)]))
