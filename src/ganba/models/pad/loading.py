"""Building a detector from its description, and from its saved weights."""

from pathlib import Path

from ganba.models.foreign import ForeignModule
from ganba.models.own import OwnCode
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.pad.foreign import ForeignDetector
from ganba.models.pad.spectrogram import SpectrogramDetector
from ganba.storage import load_tensors, restore


def build_detector(spec: PadSpec, own: OwnCode | None = None) -> Detector:
    """Ours start untrained. The user's comes as their function makes it."""
    if spec.address is None:
        return SpectrogramDetector(spec)
    return ForeignDetector(spec, ForeignModule(spec.address, (own or OwnCode()).build(spec.address)))


def load_detector(path: Path, own: OwnCode | None = None) -> Detector:
    weights, spec = load_tensors(path)
    spec["lcnn_widths"] = tuple(spec["lcnn_widths"])
    return restore(build_detector(PadSpec(**spec), own), weights, path)
