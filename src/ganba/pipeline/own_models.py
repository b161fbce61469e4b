"""The networks that `params.yaml` names, the user's own among them."""

import hashlib
import sys
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import save

from ganba.errors import InputError
from ganba.features.clips import Audio
from ganba.models.asv.embedder import ForeignEmbedder
from ganba.models.foreign import Foreign, ForeignGraph, ForeignModule
from ganba.models.modes import trainable
from ganba.models.own import OwnCode
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.pad.loading import build_detector, our_networks
from ganba.pipeline.fingerprints import PACKAGE, digest, files_digest
from ganba.pipeline.inputs import encoder_folder
from ganba.pipeline.params import Params
from ganba.settings import RobustSettings
from ganba.storage import plain_copies


def own_code(params: Params) -> OwnCode:
    addresses = [*params.own.pads.values(), *([params.own.asv] if params.own.asv else [])]
    return OwnCode(dict.fromkeys(addresses, Path(params.own.folder).resolve()))


def new_detector(params: Params, name: str, hardening: RobustSettings | None = None) -> Detector:
    # The user's own ASV hears all of a clip, so the PAD before it must too.
    speech_only = params.own.asv is None
    if settings := params.pretrained.get(name):
        from ganba.models.pad.pretrained import fetch_encoder

        source = encoder_folder(params, name) or settings.encoder
        config, weights = fetch_encoder(str(source), settings.revision, settings.layers, settings.window_frames)
        pad = build_detector(PadSpec(name, settings.window_frames, encoder=config, speech_only=speech_only))
        encoder = pad.get_submodule("foreign.network.encoder")
        encoder.load_state_dict({key: weights[key] for key in encoder.state_dict()})
        return pad
    spec = PadSpec(name, params.pad.window_frames, params.pad.lcnn_widths, address=params.own.pads.get(name))
    if hardening:
        frames, floor = hardening.window_frames, hardening.floor_decibels
        spec = replace(spec, window_frames=frames, floor_decibels=floor, speech_only=speech_only)
    return build_detector(spec, own_code(params))


def own_embedder(params: Params) -> ForeignEmbedder:
    assert params.own.asv is not None
    if params.own.asv.lower().endswith(".onnx"):
        return ForeignEmbedder(ForeignGraph.read(Path(params.own.folder) / params.own.asv))
    return ForeignEmbedder(ForeignModule(params.own.asv, own_code(params).build(params.own.asv)))


def own_digest(model: torch.nn.Module, folder: Path) -> str:
    """Of the user's weights, and of the code that has been loaded from their folder or that defines a layer."""
    (foreign,) = (part for part in model.modules() if isinstance(part, Foreign))
    packages = {foreign.name.partition(":")[0], *(type(layer).__module__ for layer in foreign.modules())}
    packages = {name.partition(".")[0] for name in packages} - {"torch", "ganba"}
    files, libraries = set(), [Path(sys.prefix), Path(sys.base_prefix), PACKAGE]
    for name, module in list(sys.modules.items()):
        file = Path(vars(module).get("__file__") or "") if hasattr(module, "__dict__") else Path()
        is_theirs = file.is_relative_to(folder) and not any(file.is_relative_to(other) for other in libraries)
        if (is_theirs or name.partition(".")[0] in packages) and file.is_file():
            files.add(file)
    tensors, layers = {**foreign.state_dict(), **dict(foreign.named_buffers())}, []
    for name, layer in foreign.named_modules():
        # What a config file may have set.
        fields = {f"{name}/{key}": value for key, value in vars(layer).items() if key != "training"}
        tensors |= {key: value for key, value in fields.items() if isinstance(value, torch.Tensor)}
        plain = {key: value for key, value in fields.items() if _is_plain(value)}
        layers.append((name, type(layer).__name__, plain))
    weights = hashlib.sha256(save(plain_copies(tensors))).hexdigest()
    learns = [parameter.requires_grad for parameter in foreign.parameters()]
    code = sorted(files_digest([file], file.parent) for file in files)
    return digest(foreign.name, foreign.window, weights, layers, learns, code, foreign.behaviour())


def _is_plain(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, [*value, *value.values()] if isinstance(value, dict) else value))
    return value is None or isinstance(value, int | float | str)


def check_networks(params: Params, may_download: bool = True) -> None:
    """Build each one, and refuse now what would otherwise fail after hours of training."""
    ours, all_pads = our_networks(), [*our_networks(), *params.trained_elsewhere]
    if clash := next((n for n in params.trained_elsewhere if [*all_pads, *params.classical.pads].count(n) > 1), None):
        raise InputError(f"params.yaml: a PAD is named {clash!r}, as one of ours is named. Choose another name.")
    named = {
        "pads": (params.pads, all_pads),
        "black_box.students": (params.black_box.students, ours),
        "black_box.source": ([params.black_box.source], ours),
        # A network of the user's is hardened from its trained weights, and only the first PAD is hardened.
        "robust.network": ([params.robust.network], list(dict.fromkeys([*ours, params.pads[0]]))),
    }
    for key, (names, known) in named.items():
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"params.yaml: {key} names {unknown[0]!r}. Choose among {', '.join(known)}.")

    lengths = {"pad.window_frames": params.pad.window_frames, "ganba.crop_frames": params.ganba.crop_frames}
    on_hub = {name for name in params.pads if name in params.pretrained and not encoder_folder(params, name)}
    left_out = set() if may_download else on_hub
    for name in dict.fromkeys(name for name in (*params.pads, *params.black_box.students) if name not in left_out):
        pad = new_detector(params, name).eval()
        _check_lengths(pad, lengths)
        if name == params.pads[0] and not (pad.has_gradients and trainable(pad)):
            lacks = "all of its parameters are frozen" if pad.has_gradients else "its score has no gradient"
            raise InputError(f"{pad.spec.address} cannot be hardened, as {lacks}. `ganba audit --model` can test it.")
        if name in (params.pads[0], *params.beside) and pad.spec.address:
            _check_exportable(pad)
    if (hardened := params.robust.network) not in left_out:
        _check_lengths(new_detector(params, hardened).eval(), {"robust.window_frames": params.robust.window_frames})
    if params.own.asv:
        _check_exportable(own_embedder(params))


@torch.no_grad()
def _check_lengths(pad: Detector, lengths: dict[str, int]) -> None:
    for key, frames in lengths.items():
        try:
            pad.margin(Audio(torch.rand(1, pad.crop_samples(frames))))
        except RuntimeError as error:
            raise InputError(f"params.yaml: {key} is too short for {pad.spec.architecture} ({error}).") from error


def _check_exportable(model: torch.nn.Module) -> None:
    from ganba.export.foreign import foreign_graph

    foreign_graph(next(part for part in model.modules() if isinstance(part, Foreign)))
