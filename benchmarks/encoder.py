"""Fitting a pretrained detector's head, beside the usual way: the encoder run through transformers at every step."""

import time
from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.timing import Inputs, Row, seconds
from ganba.device import pick_device
from ganba.features.batches import to_waveform
from ganba.hub import load_model
from ganba.models.pad.pretrained import network_of
from ganba.pipeline.job import start_command
from ganba.pipeline.layout import Workspace
from ganba.pipeline.own_models import new_detector
from ganba.training.crops import crop
from ganba.training.probe import Examples, fit_head, varied_rows, window_features

WINDOWS, BATCH = 256, 16
# An assumption about the baseline, which the row's note repeats.
EPOCHS = 10


def rows(inputs: Inputs) -> Iterator[Row]:
    with start_command(Workspace(inputs.workspace), "audit") as job:
        for name in (name for name in job.params.pads if name in job.params.pretrained):
            settings, corpus, rng = job.params.pretrained[name], job.corpus, np.random.default_rng(0)
            pad, chosen = new_detector(job.params, name).to(job.device), varied_rows(corpus, "train", WINDOWS, rng)
            network, started = network_of(pad), time.perf_counter()
            features = window_features(pad, corpus.audio, chosen, rng)
            examples = Examples(features, corpus.is_bonafide[chosen], corpus.sources[chosen])
            fit_head(network.head, examples, examples)
            taken = time.perf_counter() - started
            windows = to_waveform(crop((corpus.audio[row] for row in chosen[:BATCH]), network.window_samples, rng))
            epoch = _step_seconds(settings.encoder, settings.revision, settings.layers, windows) * WINDOWS / BATCH
            baseline, note = f"{EPOCHS} epochs through transformers", f"From one step. An epoch takes {epoch:.0f} s"
            yield Row(f"`{name}` training", "Python", f"{WINDOWS} windows", taken, baseline, EPOCHS * epoch, note)


@torch.no_grad()
def _step_seconds(name: str, revision: str | None, layers: int, windows: torch.Tensor) -> float:
    model = load_model(name, revision).to(device := pick_device())
    del model.encoder.layers[layers:]
    return seconds(lambda: model(windows.to(device)).last_hidden_state.mean(1).cpu(), 2)
