"""A workspace's bundles into its registry, each only once."""

from pathlib import Path

from ganba.pipeline.layout import Workspace
from ganba.pipeline.limits import standings, worst_attack
from ganba.pipeline.provenance import open_tracker
from ganba.runtime.manifest import Manifest
from ganba.tracking.lineage import describe_lineage, find_lineage
from ganba.tracking.model_card import COLUMNS, model_card
from ganba.tracking.registry import find_registered, name_candidate, register_bundle
from ganba.tracking.store import MODEL_NAME, connect

TAGS = ("profile", "scenario", "source", "pad", "asv", "defence", "commit", "data_hash")


def register_export(workspace: Workspace) -> int:
    """The version of what `export/` holds now. It becomes the candidate, unless it is an experiment's."""
    version = register_once(workspace, workspace.root / "export")
    if workspace.home == workspace.root:
        name_candidate(connect(workspace.root), version)
    return version


def register_once(workspace: Workspace, bundle: Path) -> int:
    manifest, client = Manifest.load_checked(bundle), connect(workspace.root)
    if (version := find_registered(client, manifest)) is not None:
        return version
    about, lineage = manifest.about, find_lineage(client, manifest)
    tags = {name: about[name] for name in TAGS} | {role: run.info.run_id for role, run in lineage.items()}
    tags["asv_id"] = manifest.asv_id
    opening = [
        f"- {one.what}, {one.band} band: **{one.rate:.1f} %**, {one.verdict} the gate's {one.limit:g} %."
        for one in standings(about, workspace.params.gate)
    ]
    opening += [f"- Its worst attack: {worst_attack(about)}."] if opening else []
    card = f"{model_card(manifest, opening)}\n\n{describe_lineage(lineage)}"
    thresholds = {"pad_threshold": manifest.pad_threshold, "asv_threshold": manifest.asv_threshold}
    tracker = open_tracker(workspace, "register", {"stage": "register"})
    with tracker.run("register", tags | {"mlflow.note.content": card}, thresholds) as run:
        run.log(0, {f"{column}/{name}": value for column in COLUMNS for name, value in about[column].items()})
        version = register_bundle(client, run.id, bundle, card, tags)
    print(f"Registered {MODEL_NAME} version {version}.")
    return version
