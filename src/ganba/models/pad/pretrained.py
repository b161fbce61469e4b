"""The first layers of a pretrained speech encoder, with a linear head on the mean of each one's hidden units.

Those of its feed-forward block respond to one pattern each, so their means keep what a mean of its output blurs.
"""

import json
from contextlib import ExitStack
from typing import Any, cast

import torch
from scipy.signal import firwin
from torch import Tensor, nn
from torch.nn import functional

from ganba import SAMPLE_RATE
from ganba.errors import InputError
from ganba.fast_layers import use_fast_layers
from ganba.features.frames import HOP_SAMPLES, WINDOW_SAMPLES
from ganba.hub import load_model

# transformers' names. A saved detector can name no other, so loading one imports nothing else.
WAVEFORM_FAMILIES = ("wav2vec2", "wavlm", "hubert")
FAMILIES = (*WAVEFORM_FAMILIES, "whisper")
# What lies near 8 kHz tells a recording's resampler, and not whether it is a spoof.
CUTOFF_HZ, FILTER_TAPS = 6_600, 101
WHISPER_RANGE_DECADES = 8.0


class EncoderNetwork(nn.Module):
    """[batch, window_samples] to [batch] margins. `config` is transformers', as JSON, cut to the layers in use."""

    low_pass: Tensor

    def __init__(self, config: str, window_frames: int) -> None:
        from transformers import AutoConfig, AutoModel

        super().__init__()
        fields = json.loads(config)
        self.window_samples, family = window_frames * HOP_SAMPLES, fields.pop("model_type")
        if family not in FAMILIES:
            raise InputError(f"An encoder of the kind {family!r} cannot be used. Choose among {', '.join(FAMILIES)}.")
        # These could name a kernel on the hub.
        fields = {key: value for key, value in fields.items() if "implementation" not in key and key != "auto_map"}
        settings = AutoConfig.for_model(family, **fields)
        model = AutoModel.from_config(settings, attn_implementation="eager", dtype=torch.float32)
        self.encoder = (model if family in WAVEFORM_FAMILIES else model.encoder).requires_grad_(False).eval()
        use_fast_layers(self.encoder)
        self.front_end = nn.Identity() if family in WAVEFORM_FAMILIES else WhisperMel(settings.num_mel_bins)
        units = settings.intermediate_size if family in WAVEFORM_FAMILIES else settings.encoder_ffn_dim
        self.head = nn.Linear(units * settings.num_hidden_layers, 1)
        taps = firwin(FILTER_TAPS, CUTOFF_HZ, window=("kaiser", 8.0), fs=SAMPLE_RATE)
        self.register_buffer("low_pass", torch.tensor(taps, dtype=torch.float32)[None, None])

    def train(self, mode: bool = True) -> "EncoderNetwork":
        # In training, the encoder would mask frames and skip layers.
        super().train(mode)
        self.encoder.eval()
        return self

    @property
    def layers(self) -> nn.Module:
        """The transformer's, which are all that fine-tuning changes of the encoder."""
        return getattr(self.encoder, "encoder", self.encoder).get_submodule("layers")

    def statistics(self, windows: Tensor) -> Tensor:
        with torch.autocast(windows.device.type, enabled=False):
            windows = functional.conv1d(windows[:, None], self.low_pass, padding=FILTER_TAPS // 2)[:, 0]
            windows = windows - windows.mean(1, keepdim=True)
            inputs = self.front_end(windows / windows.square().mean(1, keepdim=True).clamp(min=1e-10).sqrt())
        means: list[Tensor] = []
        with ExitStack() as hooks:
            for units in self._hidden_units():
                hook = units.register_forward_hook(lambda _, __, found: means.append(found.float().mean(1)))
                hooks.enter_context(hook)
            self.encoder(inputs)
        return torch.cat(means, dim=1)

    def _hidden_units(self) -> list[nn.Module]:
        name = "activation_fn" if isinstance(self.front_end, WhisperMel) else "feed_forward.intermediate_act_fn"
        return [layer.get_submodule(name) for layer in self.layers.children()]

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.statistics(windows))[:, 0]


def network_of(pad: nn.Module) -> EncoderNetwork:
    return cast(EncoderNetwork, pad.get_submodule("foreign.network"))


class WhisperMel(nn.Module):
    """[batch, samples] at unit RMS to Whisper's [batch, bands, frames], as for speech at −26 dBFS."""

    kernels: Tensor
    mel: Tensor

    def __init__(self, bands: int) -> None:
        from transformers import WhisperFeatureExtractor

        super().__init__()
        # A convolution, which ONNX Runtime does faster and more exactly than an STFT of this length.
        spectra = torch.fft.rfft(torch.diag(torch.hann_window(WINDOW_SAMPLES, dtype=torch.float64))).T / 20
        mel = torch.tensor(WhisperFeatureExtractor(bands).mel_filters.T, dtype=torch.float32)
        self.register_buffer("kernels", torch.cat([spectra.real, spectra.imag])[:, None].float(), persistent=False)
        self.register_buffer("mel", torch.cat([mel, mel], dim=1), persistent=False)

    def forward(self, windows: Tensor) -> Tensor:
        padded = functional.pad(windows[:, None], (WINDOW_SAMPLES // 2,) * 2, mode="reflect")
        parts = functional.conv1d(padded, self.kernels, stride=HOP_SAMPLES)[..., :-1]
        decades = (self.mel @ (parts * parts)).clamp(min=1e-10).log10()
        return (torch.maximum(decades, decades.amax((1, 2), keepdim=True) - WHISPER_RANGE_DECADES) + 4) / 4


def fetch_encoder(name: str, revision: str | None, layers: int, window_frames: int) -> tuple[str, dict[str, Any]]:
    """The config and the weights for an `EncoderNetwork`, by hub name or from a folder."""
    model = load_model(name, revision)
    config, is_whisper = model.config, model.config.model_type not in WAVEFORM_FAMILIES
    if config.model_type not in FAMILIES or layers > config.num_hidden_layers:
        raise InputError(
            f"The encoder {name} is a {config.model_type} model. It must be one of {', '.join(FAMILIES)}, with at "
            f"least the {layers} layers that params.yaml asks for."
        )
    weights, fields = (model.encoder if is_whisper else model).state_dict(), config.to_dict()
    if is_whisper:
        # It runs on unpadded audio once its table of positions is cut to length. Its decoder is not used.
        weights["embed_positions.weight"] = weights["embed_positions.weight"][: window_frames // 2]
        fields |= {"encoder_layers": layers, "decoder_layers": 0, "max_source_positions": window_frames // 2}
    else:
        fields |= {"num_hidden_layers": layers, "mask_time_prob": 0.0, "mask_feature_prob": 0.0}
    # Its folder is no business of a bundle's.
    del fields["_name_or_path"]
    return json.dumps(fields, sort_keys=True), weights
