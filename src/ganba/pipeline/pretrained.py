"""Training a pretrained detector on a workspace's corpus."""

from dataclasses import replace
from functools import partial

import numpy as np

from ganba.models.pad.detector import Detector
from ganba.models.pad.pretrained import network_of
from ganba.pipeline.job import Job
from ganba.pipeline.pools import background_pairs, transmitted
from ganba.settings import PretrainedSettings
from ganba.training.loop import Trainer
from ganba.training.pad import train_pad
from ganba.training.probe import Examples, fit_head, varied_rows, window_features

DEV_SHARE, BACKGROUND_SHARE = 0.1, 0.15


def train_pretrained(job: Job, pad: Detector, settings: PretrainedSettings, trainer: Trainer) -> None:
    """Its head on features that are computed once, and then any fine-tuning."""
    network, rng = network_of(pad), trainer.seeded()

    corpus, with_rooms = job.corpus, job.params.scenario == "LA"
    coded = partial(transmitted, job)

    def examples(split: str, count: float) -> Examples:
        rows, encode = varied_rows(corpus, split, int(count), rng), coded if split == "train" else None
        features = window_features(pad, corpus.audio, rows, rng, encode, with_rooms)
        return Examples(features, corpus.is_bonafide[rows], corpus.sources[rows])

    parts = [examples("train", (1 - BACKGROUND_SHARE) * settings.windows)]
    if pairs := background_pairs(job, int(BACKGROUND_SHARE * settings.windows / 2)):
        rows = np.arange(len(pairs))
        features = window_features(pad, pairs, rows, rng, coded)
        parts.append(Examples(features, rows % 2 == 0, np.full(len(rows), "")))
    train = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    trainer.log(0, fit_head(network.head, train, examples("dev", DEV_SHARE * settings.windows)))

    if settings.fine_tuning_steps:
        network.layers.requires_grad_()
        tuning = replace(job.params.pad, steps=settings.fine_tuning_steps, learning_rate=settings.learning_rate)
        train_pad(pad, job.crops, tuning, trainer)
