"""Text to speech by the ONNX voices of Piper, which are VITS models."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from scipy.signal import resample_poly

from ganba import SAMPLE_RATE
from ganba.errors import InputError
from ganba.simulate.frames import Samples
from ganba.simulate.neural.sentences import sentence

PHONEMES_A_SECOND = 19
# Played faster or slower, one voice stands for many.
SPEEDS_PERCENT = (88, 113)


class PiperVoice:
    def __init__(self, graph: Path, settings: Path, seed: int) -> None:
        # The graph draws noise of its own, from the seed that is set when it is opened.
        onnxruntime.set_seed(seed)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        try:
            described = json.loads(settings.read_bytes())
            self.phoneme_ids, self._rate = described["phoneme_id_map"], described["audio"]["sample_rate"]
            self._speakers = described["num_speakers"]
            self._session = onnxruntime.InferenceSession(graph.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(f"{graph} with {settings.name} is not a Piper voice: {error!r}") from error

    def speak(self, samples: int, rng: np.random.Generator) -> Samples:
        """A made-up sentence, cut off at `samples` as the corpus's clips are."""
        phonemes = sentence(round(1.5 * PHONEMES_A_SECOND * samples / SAMPLE_RATE), rng)
        known = self.phoneme_ids
        ids = [id_ for one in f"^{phonemes}" if one in known for id_ in known[one] + known["_"]] + known["$"]
        # How much the sound varies, how slow it is, and how much the rhythm varies.
        scales = np.array([rng.uniform(0.4, 0.9), rng.uniform(0.9, 1.2), rng.uniform(0.6, 1.0)], np.float32)
        inputs = {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": scales}
        inputs |= {"sid": rng.integers(self._speakers, size=1)} if self._speakers > 1 else {}
        speech = self._session.run(None, inputs)[0].ravel()
        rate = round(self._rate * rng.integers(*SPEEDS_PERCENT) / 100, -2)
        return resample_poly(speech, SAMPLE_RATE, int(rate))[:samples]
