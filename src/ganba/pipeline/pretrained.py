"""Training a pretrained detector on a workspace's corpus."""

from dataclasses import replace
from typing import cast

import numpy as np

from ganba.audio.codecs import through_any_codec
from ganba.corpus.corpus import Corpus
from ganba.models.pad.detector import Detector
from ganba.models.pad.pretrained import EncoderNetwork
from ganba.pipeline.job import Job
from ganba.settings import PretrainedSettings
from ganba.training.loop import Trainer
from ganba.training.pad import train_pad
from ganba.training.probe import Examples, balanced_draw, fit_head, window_features

DEV_SHARE, BACKGROUND_SHARE = 0.2, 0.1


def train_pretrained(job: Job, pad: Detector, settings: PretrainedSettings, trainer: Trainer) -> None:
    """Its head on features that are computed once, and then any fine-tuning."""
    network, rng = cast(EncoderNetwork, pad.get_submodule("foreign.network")), trainer.seeded()

    def examples(corpus: Corpus, split: str, count: float) -> Examples:
        rows, is_train = corpus.rows(split), split == "train"
        classes = [of_class for label in (True, False) if len(of_class := rows[corpus.is_bonafide[rows] == label])]
        by_source = [[each[corpus.sources[each] == one] for one in np.unique(corpus.sources[each])] for each in classes]
        rows = np.concatenate([balanced_draw(groups, int(count) // len(classes), rng) for groups in by_source])
        encode = through_any_codec if is_train else None
        features = window_features(network, corpus.audio, rows, rng, encode, job.params.scenario == "LA")
        return Examples(features, corpus.is_bonafide[rows], corpus.sources[rows])

    parts = [examples(job.corpus, "train", settings.windows)]
    # Other people's rooms and microphones. Under replay those are the very cue, so they cannot count as bona fide.
    if job.background and job.params.scenario == "LA":
        parts.append(examples(job.background, "train", BACKGROUND_SHARE * settings.windows))
    train = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    trainer.log(0, fit_head(network.head, train, examples(job.corpus, "dev", DEV_SHARE * settings.windows)))

    if settings.fine_tuning_steps:
        network.layers.requires_grad_()
        tuning = replace(job.params.pad, steps=settings.fine_tuning_steps, learning_rate=settings.learning_rate)
        train_pad(pad, job.crops, tuning, trainer)
