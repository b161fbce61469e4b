"""What `--model` names: a folder, a version in the registry, or by default the workspace's own bundle."""

from importlib.util import find_spec
from pathlib import Path

from ganba.errors import InputError

DEFAULT_BUNDLE = "export"


def locate_bundle(model: str | None) -> Path:
    """The bundle's folder. The workspace is the nearest folder, from the current one up, that has a pipeline."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / "dvc.yaml").is_file()), here)
    if model is None:
        return root / DEFAULT_BUNDLE
    if not model.startswith("models:"):
        return Path(model).expanduser()
    if find_spec("mlflow") is None:
        raise InputError(f"{model} is a registry address, and MLflow is not installed. Give a bundle folder.")
    from ganba.tracking.registry import fetch_bundle

    return fetch_bundle(model, root)
