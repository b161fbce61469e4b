"""A bundle's networks back in torch, for audits and further attacks."""

import os
from collections.abc import Collection
from pathlib import Path

from torch import nn

from ganba.audio.bands import WIDE
from ganba.evaluation.thresholds import Calibration, OperatingPoint
from ganba.export.tandem import CalibratedPad, Points, Tandem
from ganba.models.asv.verifier import Verifier
from ganba.models.own import OwnCode
from ganba.models.pad.loading import load_detector
from ganba.runtime.manifest import ASV_WEIGHTS, PAD_WEIGHTS, Manifest
from ganba.tracking.addresses import locate_bundle


def load_tandem(folder: Path, own: OwnCode | None = None) -> Tandem:
    """What `write_bundle` was given, on the CPU. A damaged bundle is refused."""
    manifest = Manifest.load_checked(folder)
    pad, verifier = load_detector(folder / PAD_WEIGHTS, own), Verifier.load(folder / ASV_WEIGHTS, own)
    return Tandem(pad, verifier, manifest.back_end, _points(manifest))


def load_pad(bundle: str | os.PathLike[str], trust: str | Collection[str] = ()) -> nn.Module:
    """`pad.onnx` of a folder or a registry address, as a differentiable module from [batch, samples] to [batch].

    If the bundle holds a network of your own, `trust` must name its `module:function`.
    """
    folder = locate_bundle(os.fspath(bundle))
    points = _points(Manifest.load_checked(folder))
    return CalibratedPad(load_detector(folder / PAD_WEIGHTS, OwnCode.of(trust)), points).eval().requires_grad_(False)


def _points(manifest: Manifest) -> Points:
    bands = manifest.bands or {WIDE: {"calibration": manifest.calibration, "asv_threshold": manifest.asv_threshold}}
    return {
        band: OperatingPoint(Calibration(**one["calibration"]), one["asv_threshold"]) for band, one in bands.items()
    }
