"""Measure how adversarial examples fool a voice biometric system, harden its spoofing detector, and ship it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# Voice data is biometric. These libraries read their switches when first imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")

SAMPLE_RATE = 16_000

# Imported on first use, so that `import ganba` loads neither torch nor onnxruntime.
_HOMES = {
    "load_pad": "ganba.export.weights",
    "attack": "ganba.api.attacking",
    "load_corpus": "ganba.api.clips",
    "load_model": "ganba.pipeline.named_models",
    "InputError": "ganba.errors",
    "PadResult": "ganba.runtime.answers",
    "System": "ganba.runtime.system",
    "Verification": "ganba.runtime.answers",
    "Voiceprint": "ganba.runtime.voiceprint",
}

if TYPE_CHECKING:
    from ganba.api.attacking import attack as attack
    from ganba.api.clips import load_corpus as load_corpus
    from ganba.errors import InputError as InputError
    from ganba.export.weights import load_pad as load_pad
    from ganba.pipeline.named_models import load_model as load_model
    from ganba.runtime.answers import PadResult as PadResult
    from ganba.runtime.answers import Verification as Verification
    from ganba.runtime.system import System as System
    from ganba.runtime.voiceprint import Voiceprint as Voiceprint


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ganba' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
