"""What holds whenever one version takes another's place in production, whatever the gate says."""

import sys
from dataclasses import dataclass
from pathlib import Path

from mlflow import MlflowClient

from ganba.pipeline.layout import Workspace
from ganba.pipeline.production_copy import local_bundle
from ganba.runtime.manifest import Manifest
from ganba.tracking.production import RefusedError
from ganba.tracking.versions import LostBundleError, download_bundle, numbered


@dataclass(frozen=True)
class Version:
    number: int
    folder: Path
    manifest: Manifest

    @classmethod
    def fetch(cls, client: MlflowClient, number: int) -> "Version":
        folder = download_bundle(numbered(client, number))
        return cls(number, folder, Manifest.load(folder))

    @property
    def scenario(self) -> str:
        return self.manifest.about["scenario"]


def check_replaceable(workspace: Workspace, client: MlflowClient, new: Version, number: int) -> Version | None:
    """The version `number`, unless its files are lost. That must not hold up its own removal, so its tags stand in."""
    tags = numbered(client, number).tags
    try:
        old: Version | None = Version.fetch(client, number)
    except LostBundleError as error:
        folder = local_bundle(workspace, tags.get("bundle"))
        old = Version(number, folder, Manifest.load(folder)) if folder else None
        instead = "The workspace's copy stands in" if old else f"Version {new.number} cannot be compared with it"
        print(f"Warning: {error} It is the one in production. {instead}.", file=sys.stderr)
    known = tags | old.manifest.about | {"asv_id": old.manifest.asv_id} if old else tags
    is_demo = known["source"] == "synthetic" if "source" in known else known.get("profile") == "demo"
    if not is_demo and (new.manifest.is_demo or new.scenario != known.get("scenario", new.scenario)):
        kind = "a demo model" if new.manifest.is_demo else f"for {new.scenario}"
        raise RefusedError(
            f"Version {new.number} is {kind}, and never replaces version {number}, "
            f"trained on real speech for {known.get('scenario', 'an unknown scenario')}."
        )
    if new.manifest.asv_id != known.get("asv_id"):
        print(
            f"Version {new.number} {'has' if 'asv_id' in known else 'may have'} another ASV than version {number}. "
            "Another ASV refuses every voiceprint made with that one, so all users will have to enrol again.",
            file=sys.stderr,
            flush=True,
        )
    return old
