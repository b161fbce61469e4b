"""A bundle as an MLflow model that serves without ganba installed."""

import base64
import io
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

import ganba

INFERENCE_PACKAGES = ("av", "numpy", "onnxruntime")


def save_pyfunc(bundle: Path, folder: Path) -> None:
    package = Path(ganba.__file__).parent
    signature = ModelSignature(
        # With a schema of inputs, MLflow would drop a misspelt column and quote the audio in its errors.
        None,
        Schema([ColSpec(kind, name, required=False) for name, kind in _ANSWERS.items()]),
        ParamSchema([ParamSpec("task", "string", "auto")]),
    )
    search_path = list(sys.path)
    with tempfile.TemporaryDirectory() as scratch:
        # The whole package: loading a model puts its copy first on the path, where a part would hide the rest.
        code = shutil.copytree(package, Path(scratch) / "ganba", ignore=shutil.ignore_patterns("__pycache__"))
        try:
            mlflow.pyfunc.save_model(
                str(folder),
                python_model=str(package / "tracking" / "pyfunc_model.py"),
                artifacts={"bundle": str(shutil.copytree(bundle, Path(scratch) / "bundle"))},
                code_paths=[str(code)],
                signature=signature,
                input_example=pd.DataFrame({"audio": [base64.b64encode(_example_audio()).decode()]}),
                pip_requirements=[_requirement(name) for name in INFERENCE_PACKAGES],
            )
        finally:
            sys.path[:] = search_path


_ANSWERS = {
    "score": "double",
    "decision": "string",
    "accepted": "boolean",
    "pad_score": "double",
    "asv_score": "double",
    "rejected_by": "string",
    "band": "string",
    "seconds": "double",
    "speech_seconds": "double",
    "pad_threshold": "double",
    "asv_threshold": "double",
    "model": "string",
    "voiceprint": "string",
    "error": "string",
}


def _requirement(name: str) -> str:
    # The module's version, because onnxruntime may be installed under the name onnxruntime-gpu.
    return f"{name}=={import_module(name).__version__}"


def _example_audio() -> bytes:
    """A synthetic talker, so that no one's voice goes into the registry."""
    import soundfile

    from ganba.simulate.talkers import draw_talker, speak

    rng = np.random.default_rng(0)
    file = io.BytesIO()
    soundfile.write(file, speak(draw_talker("f", rng), rng), ganba.SAMPLE_RATE, format="FLAC")
    return file.getvalue()
