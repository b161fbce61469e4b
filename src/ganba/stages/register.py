"""Register the exported bundle as a new version of the model, with the alias `candidate`."""

import json

from ganba.pipeline.layout import Workspace
from ganba.pipeline.provenance import open_tracker
from ganba.runtime.manifest import Manifest
from ganba.tracking.model_card import model_card
from ganba.tracking.registry import register_bundle
from ganba.tracking.store import MODEL_NAME

TAGS = ("profile", "scenario", "pad", "asv", "defence", "commit", "data_hash")


def run(workspace: Workspace) -> None:
    bundle = workspace.root / "export"
    manifest = Manifest.load(bundle)
    tags = {name: manifest.about[name] for name in TAGS}
    tracker = open_tracker(workspace, "register", {"stage": "register"})
    with tracker.run("register", tags, {}) as tracked, workspace.writing(workspace.root / "registration") as folder:
        version = register_bundle(tracker.client, tracked.id, bundle, model_card(manifest), tags)
        (folder / "version.json").write_text(json.dumps({"name": MODEL_NAME, "version": version}), encoding="utf-8")
    print(f"Registered {MODEL_NAME} version {version} as the candidate.")
