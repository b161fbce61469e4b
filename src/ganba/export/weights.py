"""A bundle's networks back in torch, for audits and further attacks."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ganba.evaluation.thresholds import Calibration
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import Pad, WaveformPad
from ganba.runtime.manifest import ASV_WEIGHTS, PAD_WEIGHTS, Manifest
from ganba.tracking.addresses import locate_bundle


@dataclass(frozen=True)
class BundleNetworks:
    pad: Pad
    calibration: Calibration
    verifier: Verifier
    back_end: str
    asv_threshold: float
    about: dict[str, Any]


def load_bundle_networks(folder: Path) -> BundleNetworks:
    """What `write_bundle` was given, frozen and on the CPU. A damaged bundle is refused."""
    manifest = Manifest.load(folder)
    manifest.read_files(folder)
    return BundleNetworks(
        Pad.load(folder / PAD_WEIGHTS),
        Calibration(**manifest.calibration),
        Verifier.load(folder / ASV_WEIGHTS),
        manifest.back_end,
        manifest.asv_threshold,
        manifest.about,
    )


def load_pad(bundle: str | os.PathLike[str]) -> WaveformPad:
    """`pad.onnx` of a folder or a registry address, as a differentiable module from [batch, samples] to [batch]."""
    networks = load_bundle_networks(locate_bundle(os.fspath(bundle)))
    return WaveformPad(networks.pad, networks.calibration.scale, networks.calibration.offset).eval()
