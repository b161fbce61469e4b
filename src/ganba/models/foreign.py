"""Other people's networks, which know nothing of our padding or our precision."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ganba import SAMPLE_RATE
from ganba.errors import InputError
from ganba.features.fbank import KaldiFbank
from ganba.features.frames import sample_count
from ganba.models.modes import frozen
from ganba.models.windows import covering_windows, window_weights

# A shorter clip is repeated to this length, since most networks have a least one.
LEAST_SAMPLES = SAMPLE_RATE
# Tried on a module that refuses other lengths and does not state its own. The first is AASIST's and RawNet2's.
USUAL_WINDOWS = (64_600, 64_000, 48_000, 32_000, 16_000)
EXPORT_DOMAIN = "ganba"
SKETCH_SIZE, SKETCH_STEP = 8, 0.1


class Foreign(nn.Module):
    """[batch, samples] to [batch, size]. `window` is the one length that it takes, if there is only one."""

    size: int
    has_gradients = False
    # Which of the exported graph's placeholders stands for it.
    slot = 0

    def __init__(self, name: str, window: int | None) -> None:
        super().__init__()
        self.name, self.window = name, window
        self.front_end: nn.Module = nn.Identity()

    def run(self, inputs: Tensor) -> Any:
        raise NotImplementedError

    def forward(self, waveform: Tensor) -> Tensor:
        batch = waveform.shape[0]
        if torch.onnx.is_in_onnx_export():
            operator, shape = f"{EXPORT_DOMAIN}::Foreign", (batch, self.size)
            inputs = [self.front_end(waveform)]
            return torch.onnx.ops.symbolic(operator, inputs, {"slot": self.slot}, dtype=1, shape=shape, version=1)
        with torch.autocast(waveform.device.type, enabled=False):
            return self.run(self.front_end(waveform)).reshape(batch, -1).float()

    def over_windows(self, waveform: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """[batch, slots, size] outputs, and their [batch, slots] weights. Without a window, it takes no padding."""
        batch, samples = waveform.shape
        lengths = torch.full((batch,), samples, device=waveform.device) if lengths is None else lengths
        if self.window is None:
            repeated = torch.arange(torch.sym_max(samples, LEAST_SAMPLES), device=waveform.device) % lengths[0]
            return self(waveform.index_select(1, repeated))[:, None], waveform.new_ones(batch, 1)
        windows, used = covering_windows(waveform, lengths, self.window)
        return self(windows).reshape(batch, -1, self.size), window_weights(windows != 0, used)

    def behaviour(self) -> list[int]:
        """A coarse sketch of its answer to fixed noise. It follows a change of code, and not one of machine."""
        outputs = nn.functional.normalize(self._try(self.window or LEAST_SAMPLES).flatten().float().cpu(), dim=0)
        directions = torch.randn(SKETCH_SIZE, len(outputs), generator=torch.Generator().manual_seed(0))
        return (directions @ outputs / SKETCH_STEP).round().int().tolist()

    def _probe(self) -> None:
        """Learn its size, or say how it fails."""
        outputs = self._try(self.window or LEAST_SAMPLES)
        if not isinstance(outputs, Tensor) or outputs.shape[:1] != (2,):
            found = list(outputs.shape) if isinstance(outputs, Tensor) else f"a {type(outputs).__name__}"
            raise InputError(f"{self.name} gives {found} for two clips. It must give one tensor, with a row for each.")
        self.size = outputs[0].numel()

    def _try(self, samples: int, with_gradients: bool = False) -> Any:
        noise = torch.randn(2, samples, generator=torch.Generator().manual_seed(0)) / 20
        noise = noise.to(next(self.parameters(), noise).device)
        try:
            with frozen(self), torch.set_grad_enabled(with_gradients):
                outputs = self.run(self.front_end(noise.requires_grad_(with_gradients)))
                if with_gradients:
                    return outputs.requires_grad and torch.autograd.grad(outputs.sum(), noise, allow_unused=True)[0]
        except Exception as error:
            raise InputError(
                f"{self.name} fails on a [2, {samples}] waveform: {type(error).__name__}: {error}. A module that takes "
                "only one length states it in the attribute window_samples."
            ) from error
        return outputs


class ForeignModule(Foreign):
    def __init__(self, name: str, network: nn.Module) -> None:
        super().__init__(name, getattr(network, "window_samples", None))
        self.network = network
        self._is_recurrent = any(isinstance(layer, nn.RNNBase | torch.jit.ScriptModule) for layer in network.modules())
        if self.window is None and not (self._takes(LEAST_SAMPLES) and self._takes(LEAST_SAMPLES + 7_777)):
            self.window = next(filter(self._takes, USUAL_WINDOWS), None)
            self._try(self.window or LEAST_SAMPLES + 7_777)
        try:
            self.has_gradients = isinstance(self._try(self.window or LEAST_SAMPLES, with_gradients=True), Tensor)
        except InputError:
            # It goes through NumPy, say.
            self.has_gradients = False
        # Last, since a module that keeps a result of a pass with gradients, as weight_norm does, cannot be copied.
        self._probe()

    def run(self, inputs: Tensor) -> Any:
        # cuDNN has no backward pass for a recurrent layer in eval mode.
        avoids_cudnn = self._is_recurrent and inputs.is_cuda and torch.is_grad_enabled()
        with torch.backends.cudnn.flags(enabled=False) if avoids_cudnn else nullcontext():
            # A copy, which it may change in place.
            return self.network(inputs.clone())

    def _takes(self, samples: int) -> bool:
        try:
            self._try(samples)
        except InputError:
            return False
        return True


class ForeignGraph(Foreign):
    """An ONNX model that takes [batch, samples], [batch, 1, samples] or Kaldi's [batch, frames, bands]."""

    graph: Tensor

    def __init__(self, name: str, graph: bytes) -> None:
        from ganba.runtime.sessions import open_session

        try:
            session = open_session(graph, threads=torch.get_num_threads())
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(f"{name} is not an ONNX model that can be run: {error}") from error
        shapes = [port.shape for port in session.get_inputs()]
        match shapes:
            case [[_, length]]:
                front_end: nn.Module = nn.Identity()
            case [[_, 1, length]]:
                front_end = nn.Unflatten(1, (1, -1))
            case [[_, frames, int(bands)]] if 4 <= bands <= 128:
                front_end, length = KaldiFbank(bands), sample_count(frames) if isinstance(frames, int) else None
            case _:
                raise InputError(f"{name} takes {shapes}. It must take [batch, samples] or [batch, frames, bands].")
        super().__init__(name, length if isinstance(length, int) else None)
        self.front_end = front_end
        self.register_buffer("graph", torch.frombuffer(bytearray(graph), dtype=torch.uint8))
        # A function, which copies of this module can share, as they could not a session.
        self._run_one = lambda clip: session.run(None, {session.get_inputs()[0].name: clip[None]})[0]
        self._probe()

    @classmethod
    def read(cls, path: Path) -> "ForeignGraph":
        import onnx

        try:
            # This takes in any weights that lie in files beside it.
            return cls(path.name, onnx.load(path).SerializeToString())
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{path} is not an ONNX model that can be read: {error}") from error

    def run(self, inputs: Tensor) -> Tensor:
        # A clip at a time, as many graphs have a batch of one built in.
        outputs = [torch.from_numpy(self._run_one(clip)) for clip in inputs.detach().cpu().numpy()]
        return torch.stack(outputs).to(inputs.device)
