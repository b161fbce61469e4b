"""Making a workspace."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ganba.atomic import replacing
from ganba.corpus.labelled.reading import held_out_by_name, splits_by_name
from ganba.errors import GanbaError, InputError
from ganba.models.pad.loading import our_networks
from ganba.pipeline.fingerprints import PACKAGE
from ganba.pipeline.inputs import absolute, check_corpus, plan_labelled
from ganba.pipeline.layout import Workspace
from ganba.pipeline.own_models import check_networks
from ganba.pipeline.params import LABELLED_ALONE, check_params, parse_yaml, read_yaml

TEMPLATE = PACKAGE / "pipeline" / "template"
# Under their own names, DVC and git would obey these files where they lie in the package.
FILES = {
    "pipeline.yaml": "dvc.yaml",
    "project.yaml": "MLproject",
    "stage.sh": "stage.sh",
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
    pad: str | None = None,
    asv: str | None = None,
    labelled: Sequence[Path] = (),
) -> Any:
    """The commented `params.yaml` document of a profile. Each change is `key.path=value`."""
    if profile == "asvspoof2019" and (corpus is None or background is None):
        raise InputError("The asvspoof2019 profile needs --corpus, the LA or PA folder, and --background, VoxCeleb1.")
    if profile == "demo" and corpus is not None:
        raise InputError("The demo synthesises its talkers. For your own recordings, add --profile speech.")
    document = read_yaml(TEMPLATE / "defaults.yaml")
    if profile != "demo":
        merge(document, read_yaml(TEMPLATE / f"{profile}.yaml"))
    if is_matrix := matrix or profile == "asvspoof2019":
        merge(document, read_yaml(TEMPLATE / "matrix.yaml"))
    merge(document, {"scenario": scenario, "pads": [*document["pads"], *document["beside"]]})
    if scenario == "PA":
        merge(document, read_yaml(TEMPLATE / "replay.yaml"))
    if corpus is not None:
        document["corpus"]["path"] = str(corpus.expanduser().resolve())
        document["corpus"]["source"] = "speakers" if profile == "speech" else profile
    if background is not None:
        document["corpus"]["background"] = str(background.expanduser().resolve())
    if pad:
        name = re.sub(r"[^A-Za-z0-9]+", "-", pad.partition(":")[0].rpartition(".")[2]).strip("-")
        name = f"own-{name}" if not name or name in (*our_networks(), *document["pretrained"]) else name
        others = list(document["pads"]) if is_matrix else []
        merge(document, read_yaml(TEMPLATE / "own-pad.yaml"))
        merge(document, {"own": {"pads": {name: pad}}, "pads": [name, *others], "robust": {"network": name}})
    if asv:
        back_ends = ["cosine", *document["back_ends"]] if len(document["back_ends"]) > 1 else ["cosine"]
        asv = str(Path(asv).expanduser()) if asv.lower().endswith(".onnx") else asv
        merge(document, {"own": {"asv": asv}, "back_ends": back_ends, "defence": {"train_asv": False}})
    if pad or asv:
        document["own"]["folder"] = str(Path.cwd())
    paths = [absolute(path.expanduser()) for path in labelled]
    given = {f"{split}_share": 0.0 for split in held_out_by_name(paths) if split}
    # What is called train has its test data elsewhere.
    given |= {"eval_share": 0.0} if paths and set(splits_by_name(paths)) == {"train"} else {}
    merge(document, {"labelled": {"paths": list(map(str, paths)), **given}})
    chosen = [_parse_change(change) for change in changes]
    for change in chosen:
        merge(document, change)
    if not any("beside" in change for change in chosen):
        merge(document, {"beside": [name for name in document["beside"] if name in document["pads"]]})
    if labelled:
        _plan_labelled(document, may_stand_alone=profile == "speech" and corpus is None)
        # What the user set outranks the plan.
        for change in chosen:
            merge(document, change)
    return document


def _plan_labelled(document: Any, may_stand_alone: bool) -> None:
    if document["corpus"]["source"] == LABELLED_ALONE:
        merge(document, {"neural_spoofs": []})
    params = check_params(document)
    try_alone = params.corpus.source == LABELLED_ALONE or (may_stand_alone and params.corpus.source == "librispeech")
    document["labelled"]["split_seed"], is_alone = plan_labelled(params, Path.cwd(), try_alone)
    if is_alone:
        merge(document, {"corpus": {"source": LABELLED_ALONE}, "neural_spoofs": []})


def create_workspace(root: Path, document: Any) -> None:
    root = root.expanduser().resolve()
    params = check_params(document)
    check_corpus(params, root)
    if taken := [name for name in (*FILES.values(), "params.yaml", ".dvc") if (root / name).exists()]:
        raise InputError(f"{root} already holds {', '.join(taken)}. Choose another folder; nothing was changed.")
    if taken := [
        name
        for name in ("data", "models", "results", "reports", "export", "registration", "audits")
        if (root / name).exists()
    ]:
        raise InputError(f"{root} holds {', '.join(taken)}, which the pipeline would overwrite. Choose another folder.")
    if shutil.which("git") is None:
        raise GanbaError("A workspace needs git, which is not installed.")
    check_networks(params, may_download=False)
    root.mkdir(parents=True, exist_ok=True)
    is_new_repository = not (root / ".git").exists()
    _run(root, "git", "init", "--quiet")
    _run(root, sys.executable, "-m", "dvc", "init", "--quiet")
    for template, name in FILES.items():
        shutil.copyfile(TEMPLATE / template, root / name)
    write_yaml(document, root / "params.yaml")
    Workspace(root).link_commands()
    # DVC's experiments copy only what git knows of, and need a commit to start from.
    _run(root, "git", "add", *FILES.values(), ".dvc", "params.yaml")
    if is_new_repository:
        # This one is the tool's, not the user's.
        identity = ("-c", "user.name=ganba", "-c", "user.email=ganba@localhost", "-c", "commit.gpgsign=false")
        _run(root, "git", *identity, "commit", "--quiet", "--no-verify", "--message", "Make a ganba workspace")


def write_yaml(document: Any, path: Path) -> None:
    writer = YAML()
    writer.width = 4096
    with replacing(path) as partial:
        writer.dump(document, partial)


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
    value = parse_yaml(text, f"--set {change}")
    for key in reversed(path.strip().split(".")):
        value = {key: value}
    return value


def _run(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise GanbaError(f"`{' '.join(command)}` failed in {folder}: {done.stderr.strip()}")
