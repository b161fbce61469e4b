"""See that the exported bundle is in the registry, as the candidate. DVC cannot see that, so this always runs."""

import json

from ganba.pipeline.layout import PRODUCTION_POINTER, Workspace
from ganba.runtime.manifest import Manifest
from ganba.tracking.identity import embedded_candidate
from ganba.tracking.store import MODEL_NAME


def run(workspace: Workspace) -> None:
    had_production = (workspace.root / PRODUCTION_POINTER).is_file()
    version = embedded_candidate(workspace.root, Manifest.load(workspace.root / "export"), had_production)
    is_experiment = workspace.home != workspace.root
    if version is None:
        # Imported late, because MLflow takes seconds and there is usually nothing to do.
        from ganba.pipeline.production_copy import offer_recovery
        from ganba.pipeline.registration import register_export

        if not is_experiment:
            offer_recovery(workspace)
        version = register_export(workspace)
    with workspace.writing(workspace.root / "registration") as folder:
        (folder / "version.json").write_text(json.dumps({"name": MODEL_NAME, "version": version}), encoding="utf-8")
    print(f"The exported model is {MODEL_NAME} version {version}{'' if is_experiment else ', the candidate'}.")
