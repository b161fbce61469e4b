"""What `--model` names: a folder, a version in the registry, or by default the workspace's own bundle."""

from importlib.util import find_spec
from pathlib import Path

from ganba.errors import InputError

DEFAULT_BUNDLE = "export"


def locate_bundle(model: str | None) -> Path:
    if model is None:
        return nearest_workspace() / DEFAULT_BUNDLE
    if not is_registry_address(model):
        return Path(model).expanduser()
    from ganba.tracking.versions import fetch_bundle

    return fetch_bundle(model, nearest_workspace())


def nearest_workspace() -> Path:
    """The nearest folder, from the current one up, that has a pipeline; or else the current one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "dvc.yaml").is_file()), here)


def is_registry_address(model: str) -> bool:
    """Raises if it is one, and nothing is installed that could look it up."""
    if model.startswith("models:") and find_spec("mlflow") is None:
        raise InputError(
            f"{model} is a registry address, and MLflow is not installed. "
            "Give a bundle folder, or install ganba-inference with its extra `registry`."
        )
    return model.startswith("models:")
