"""A clip after a neural codec or vocoder of transformers. These are the last step of most modern spoofs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy.signal import resample_poly
from torch import Tensor

from ganba import SAMPLE_RATE
from ganba.device import pick_device
from ganba.errors import InputError
from ganba.fast_layers import use_fast_layers
from ganba.hub import load_model
from ganba.simulate.frames import Samples

# With fewer of its codebooks than this share, a codec loses the speaker.
FEWEST_CODEBOOKS = 0.25
# oneDNN builds and keeps kernels for every length that it meets.
LENGTH_STEP = 7_680


class Copier:
    def __init__(self, name: str, revision: str | None) -> None:
        self.model = load_model(name, revision).to(pick_device())
        if self.model.config.model_type not in REMAKES:
            raise InputError(f"{name} is a {self.model.config.model_type} model. Choose among {', '.join(REMAKES)}.")
        use_fast_layers(self.model)

    @torch.no_grad()
    def __call__(self, waveform: Samples, rng: np.random.Generator) -> Samples:
        config = self.model.config
        # Twice as loud as the corpus, as the speech that such models learn from is.
        heard = resample_poly(waveform / max(float(waveform.std()), 1e-9) / 16, config.sampling_rate, SAMPLE_RATE)
        heard = np.pad(heard, (0, -len(heard) % LENGTH_STEP))
        inputs = torch.tensor(heard, dtype=torch.float32, device=self.model.device)[None, None]
        remade = REMAKES[config.model_type](self.model, inputs, rng).flatten().cpu().numpy()
        copy = resample_poly(remade, SAMPLE_RATE, config.sampling_rate)[: len(waveform)]
        return np.pad(copy, (0, len(waveform) - len(copy)))


def _some(codebooks: int, rng: np.random.Generator) -> int:
    return max(1, round(codebooks * FEWEST_CODEBOOKS ** rng.random()))


def _mimi(model: Any, waveform: Tensor, rng: np.random.Generator) -> Tensor:
    return model(waveform, num_quantizers=_some(model.config.num_quantizers, rng)).audio_values


def _encodec(model: Any, waveform: Tensor, rng: np.random.Generator) -> Tensor:
    return model(waveform, bandwidth=float(rng.choice(model.config.target_bandwidths))).audio_values


def _dac(model: Any, waveform: Tensor, rng: np.random.Generator) -> Tensor:
    return model(waveform, n_quantizers=_some(model.config.n_codebooks, rng)).audio_values


def _hifi_gan(model: Any, waveform: Tensor, rng: np.random.Generator) -> Tensor:
    from transformers import SpeechT5FeatureExtractor

    mel = SpeechT5FeatureExtractor()(audio_target=waveform.flatten().cpu().numpy(), sampling_rate=SAMPLE_RATE)
    return model(waveform.new_tensor(mel["input_values"][0]))


# By transformers' name for the kind of model. Each takes [1, 1, samples] at the model's own rate.
REMAKES: dict[str, Callable[[Any, Tensor, np.random.Generator], Tensor]] = {
    "mimi": _mimi,
    "encodec": _encodec,
    "dac": _dac,
    "speecht5_hifigan": _hifi_gan,
}
