"""Fitting a head to a frozen encoder, whose features are computed once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import Ridge
from torch import nn

from ganba.audio.pcm import to_int16
from ganba.corpus.corpus import Corpus
from ganba.corpus.listing import NEURAL
from ganba.corpus.store import PackedStore
from ganba.device import mixed_precision
from ganba.features.augment import as_recorded_elsewhere
from ganba.features.batches import batch_frames, load_batch, to_waveform
from ganba.features.frames import HOP_SAMPLES
from ganba.metrics.curves import eer
from ganba.models.pad.detector import Detector
from ganba.models.pad.pretrained import network_of
from ganba.progress import track
from ganba.training.crops import crop

# For each example and feature, so that the same values suit any number of either.
PENALTIES = (2e-4, 1e-4, 5e-5)
# The two classes are fitted to plus and minus this, which fine-tuning can take as a logit.
AIMED_MARGIN = 4.0
CHANGED_SHARE, CODED_SHARE = 0.4, 0.4
# Of each neural source and each labelled one within a class, beside the corpus's 1.
NEURAL_WEIGHT, LABELLED_WEIGHT = 0.6, 1.4


class Examples(NamedTuple):
    features: np.ndarray
    is_bonafide: np.ndarray
    sources: np.ndarray


@torch.no_grad()
def window_features(
    pad: Detector,
    audio: PackedStore,
    rows: np.ndarray,
    rng: np.random.Generator,
    encode: Callable[[np.ndarray, np.random.Generator], np.ndarray] | None = None,
    with_rooms: bool = True,
) -> np.ndarray:
    """For a random window of each row. With `encode`, a lossy codec, some are changed as recordings differ."""
    device = (network := network_of(pad)).low_pass.device
    # In one piece, since small results that stay between large freed blocks make the heap grow without end.
    features = np.empty((len(rows), network.head.in_features), np.float32)
    size = max(1, batch_frames(device) * HOP_SAMPLES // network.window_samples // 2)
    for start in track(range(0, len(rows), size), "encoder features"):
        # As it will hear them: with their pauses shortened.
        heard = pad.heard(load_batch(audio, rows[start : start + size], device))
        clips = (clip for piece in heard.unpadded() for clip in piece.cpu().numpy())
        windows = crop(clips, network.window_samples, rng).to(device)
        for row in range(len(windows)):
            if encode and rng.random() < CHANGED_SHARE:
                windows[row] = as_recorded_elsewhere(windows[row], rng, with_rooms)
            if encode and rng.random() < CODED_SHARE:
                windows[row] = to_waveform(torch.from_numpy(encode(to_int16(windows[row].cpu().numpy()), rng)))
        with mixed_precision(device):
            features[start : start + size] = network.statistics(windows).cpu().numpy()
    return features


def varied_rows(corpus: Corpus, split: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """As many of each class. A large source does not drown a small one, nor one speaker or page the rest of theirs."""
    rows, drawn = corpus.rows(split), []
    for of_class in (rows[corpus.is_bonafide[rows]], rows[~corpus.is_bonafide[rows]]):
        of_class = rng.permutation(of_class)
        sources, weights = corpus.sources[of_class], np.empty(len(of_class))
        for source in np.unique(sources):
            clusters = corpus.clusters[of_class[sources == source]]
            _, cluster, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
            total = NEURAL_WEIGHT if source.startswith(NEURAL) else LABELLED_WEIGHT if source else 1
            weights[sources == source] = total / np.sqrt(sizes[cluster]) / np.sqrt(sizes).sum()
        # At even steps along the weights, so that no row comes twice before one as heavy has come once.
        steps = (np.arange(count // 2) + 0.5) / (count // 2) * weights.sum()
        drawn.append(of_class[np.searchsorted(np.cumsum(weights), steps)])
    return np.concatenate(drawn)


def fit_head(head: nn.Linear, train: Examples, dev: Examples) -> dict[str, float]:
    """Ridge regression, with its penalty chosen on dev. Returns that and its dev EER, a mean over the sources."""
    mean, deviation = train.features.mean(0), train.features.std(0) + 1e-6
    aims = np.where(train.is_bonafide, AIMED_MARGIN, -AIMED_MARGIN).astype(np.float32)
    # A column of aims for each penalty, which then share one product of the features.
    model = Ridge(np.array(PENALTIES) * train.features.size, fit_intercept=False, copy_X=False, solver="cholesky")
    weights = model.fit((train.features - mean) / deviation, np.tile(aims[:, None], len(PENALTIES))).coef_ / deviation
    rates = [_mean_eer(dev, dev.features @ each) for each in weights]
    best = int(np.argmin(rates))
    middle = np.mean([train.features[train.is_bonafide == label].mean(0) for label in (True, False)], axis=0)
    head.load_state_dict({"weight": torch.tensor(weights[[best]]), "bias": torch.tensor([-weights[best] @ middle])})
    return {"penalty": PENALTIES[best], "dev_eer_windows": rates[best]}


def _mean_eer(examples: Examples, scores: np.ndarray) -> float:
    def part(source: str, is_bonafide: bool) -> np.ndarray:
        of_class = examples.is_bonafide == is_bonafide
        own = of_class & (examples.sources == source)
        # A source of one class is set against all of the other.
        return scores[own if own.any() else of_class]

    return float(np.mean([eer(part(source, True), part(source, False)) for source in np.unique(examples.sources)]))
