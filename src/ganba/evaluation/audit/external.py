"""Other people's countermeasures, from local code or a local ONNX file."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import onnxruntime
import torch
from torch import Tensor, nn

from ganba.attacks.waveform import Hear
from ganba.errors import InputError
from ganba.features.clips import Audio


def hear_module(address: str, device: torch.device) -> Hear:
    """`module:function` returns a torch module from [batch, samples] to [batch], higher for bona fide speech."""
    module_name, _, function = address.partition(":")
    sys.path.insert(0, str(Path.cwd()))
    try:
        make = getattr(import_module(module_name), function)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"{address} cannot be loaded: {error}. Its module must be here or on PYTHONPATH.") from error
    module = make()
    if not isinstance(module, nn.Module):
        raise InputError(f"{address} returned {type(module).__name__}, not a torch.nn.Module.")
    return _clip_by_clip(module.to(device).eval().requires_grad_(False), address)


def hear_onnx(path: Path) -> Hear:
    try:
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise InputError(f"{path} is not an ONNX model that can be run: {error}") from error
    inputs = session.get_inputs()
    if len(inputs) != 1 or len(inputs[0].shape) != 2 or isinstance(inputs[0].shape[1], int):
        raise InputError(f"{path} must take one input, [batch, samples], with any number of samples.")

    def score(waveform: Tensor) -> Tensor:
        return torch.from_numpy(session.run(None, {inputs[0].name: waveform.detach().cpu().numpy()})[0]).to(
            waveform.device
        )

    return _clip_by_clip(score, str(path))


def has_gradients(hear: Hear, audio: Audio) -> bool:
    with torch.enable_grad():
        return hear(audio.replaced(audio.waveform.clone().requires_grad_())).requires_grad


def _clip_by_clip(score: Callable[[Tensor], Tensor], name: str) -> Hear:
    """Such a model knows nothing of our padding or our precision."""

    def hear(audio: Audio) -> Tensor:
        with torch.autocast(audio.waveform.device.type, enabled=False):
            scores = [score(clip[None, :n]) for clip, n in zip(audio.waveform, audio.samples.tolist(), strict=True)]
        if scores[0].numel() != 1:
            raise InputError(f"{name} gives {list(scores[0].shape)} for one clip. It must give one score a clip.")
        stacked = torch.stack(scores).flatten().float()
        if not stacked.isfinite().all():
            raise InputError(f"{name} gives a score that is NaN or infinite.")
        return stacked

    return hear
