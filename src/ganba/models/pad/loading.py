"""Building a detector from its description, and from its saved weights."""

from pathlib import Path

from ganba.models.foreign import ForeignModule
from ganba.models.own import OwnCode
from ganba.models.pad.detector import Detector, PadSpec
from ganba.models.pad.foreign import ForeignDetector
from ganba.models.pad.panel import Panel
from ganba.models.pad.pulses import PulseDetector
from ganba.models.pad.spectrogram import NETWORKS, SpectrogramDetector
from ganba.storage import load_tensors, restore

PULSE_CNN = "pulsecnn"


def our_networks() -> list[str]:
    return [*NETWORKS, PULSE_CNN]


def build_detector(spec: PadSpec, own: OwnCode | None = None) -> Detector:
    """Ours start untrained. The user's comes as their function makes it."""
    if spec.members:
        return Panel([build_detector(member, own) for member in spec.members])
    if spec.address:
        return ForeignDetector(spec, ForeignModule(spec.address, (own or OwnCode()).build(spec.address)))
    if spec.encoder:
        from ganba.models.pad.pretrained import EncoderNetwork

        return ForeignDetector(spec, ForeignModule(spec.architecture, EncoderNetwork(spec.encoder, spec.window_frames)))
    return PulseDetector(spec) if spec.architecture == PULSE_CNN else SpectrogramDetector(spec)


def load_detector(path: Path, own: OwnCode | None = None) -> Detector:
    weights, fields = load_tensors(path)
    return restore(build_detector(PadSpec.of(fields), own), weights, path)
