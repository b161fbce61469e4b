"""Making a workspace."""

import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ganba.errors import GanbaError, InputError
from ganba.pipeline.inputs import check_folders, holds_folder_links
from ganba.pipeline.link import PACKAGE, link_code
from ganba.pipeline.networks import check_networks
from ganba.pipeline.params import check_params, read_yaml

TEMPLATE = PACKAGE / "pipeline" / "template"
# Under their own names, DVC and git would obey these files where they lie in the package.
FILES = {
    "pipeline.yaml": "dvc.yaml",
    "project.yaml": "MLproject",
    "dvc-config": ".dvc/config",
    "dvc-ignore": ".dvcignore",
    "git-ignore": ".gitignore",
}


def profile_params(
    profile: str,
    scenario: str,
    corpus: Path | None,
    background: Path | None,
    matrix: bool = False,
    changes: Iterable[str] = (),
) -> Any:
    """The commented `params.yaml` document of a profile. Each change is `key.path=value`."""
    if profile == "asvspoof2019" and (corpus is None or background is None):
        raise InputError("The asvspoof2019 profile needs --corpus, the LA or PA folder, and --background, VoxCeleb1.")
    if profile == "demo" and corpus is not None:
        raise InputError("The demo synthesises its talkers. For your own recordings, add --profile speech.")
    document = read_yaml(TEMPLATE / "defaults.yaml")
    if profile != "demo":
        merge(document, read_yaml(TEMPLATE / f"{profile}.yaml"))
    if matrix or profile == "asvspoof2019":
        merge(document, read_yaml(TEMPLATE / "matrix.yaml"))
    document["scenario"] = scenario
    if corpus is not None:
        document["corpus"]["path"] = str(corpus.expanduser().resolve())
        document["corpus"]["source"] = "speakers" if profile == "speech" else profile
    if background is not None:
        document["corpus"]["background"] = str(background.expanduser().resolve())
    for change in changes:
        merge(document, _parse_change(change))
    return document


def create_workspace(root: Path, document: Any) -> None:
    root = root.expanduser().resolve()
    corpus = check_params(document).corpus
    linked = [key for key in ("path", "background") if holds_folder_links(root / getattr(corpus, key))]
    merge(document, {"corpus": {"linked": linked}})
    params = check_params(document)
    check_networks(params)
    check_folders(params, root)
    if taken := [name for name in (*FILES.values(), "params.yaml", ".dvc", "src/ganba") if (root / name).exists()]:
        raise InputError(f"{root} already holds {', '.join(taken)}. Choose another folder; nothing was changed.")
    if taken := [
        name
        for name in ("data", "models", "results", "reports", "export", "registration", "audits")
        if (root / name).exists()
    ]:
        raise InputError(f"{root} holds {', '.join(taken)}, which the pipeline would overwrite. Choose another folder.")
    if shutil.which("git") is None:
        raise GanbaError("A workspace needs git, which is not installed.")
    root.mkdir(parents=True, exist_ok=True)
    is_new_repository = not (root / ".git").exists()
    _run(root, "git", "init", "--quiet")
    _run(root, sys.executable, "-m", "dvc", "init", "--quiet")
    for template, name in FILES.items():
        shutil.copyfile(TEMPLATE / template, root / name)
    writer = YAML()
    writer.width = 4096
    writer.dump(document, root / "params.yaml")
    link_code(root)
    if is_new_repository:
        # `dvc exp run` needs a commit to start from. This one is the tool's, not the user's.
        _run(root, "git", "add", *FILES.values(), ".dvc", "params.yaml", "src/ganba")
        identity = ("-c", "user.name=ganba", "-c", "user.email=ganba@localhost", "-c", "commit.gpgsign=false")
        _run(root, "git", *identity, "commit", "--quiet", "--no-verify", "--message", "Make a ganba workspace")


def merge(document: Any, changes: Mapping[str, Any]) -> None:
    """Overlay `changes` on a parameter document, keeping its comments."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(document.get(key), Mapping):
            merge(document[key], value)
        elif isinstance(value, list) and isinstance(document.get(key), list):
            # In place, which keeps the line's comment.
            document[key].clear()
            document[key].extend(value)
            document[key].fa.set_flow_style()
        else:
            document[key] = value


def _parse_change(change: str) -> Any:
    path, equals, text = change.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as pad.steps=500, not {change!r}.")
    try:
        value = YAML().load(text)
    except YAMLError as error:
        raise InputError(f"--set {change}: the value is not YAML. {error}") from error
    for key in reversed(path.strip().split(".")):
        value = {key: value}
    return value


def _run(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise GanbaError(f"`{' '.join(command)}` failed in {folder}: {done.stderr.strip()}")
