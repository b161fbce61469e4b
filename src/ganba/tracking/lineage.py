"""The runs that trained and audited a bundle. Each is tagged with a digest of the weights that it made or attacked."""

from collections.abc import Mapping
from dataclasses import dataclass

from mlflow import MlflowClient
from mlflow.entities import Run

from ganba.runtime.manifest import Manifest
from ganba.tracking.runs import ASV_WEIGHTS_TAG, PAD_WEIGHTS_TAG


@dataclass(frozen=True)
class Role:
    """Its run shares the tags `digest` and `same` with the bundle, and its name begins with one of `names`."""

    title: str
    digest: str
    same: tuple[str, ...]
    names: tuple[str, ...]


PAD_TRAINING = "pad_training_run"
# In the `about` of a bundle with several PADs: the tags of the one that was hardened.
HARDENED_MEMBER = "hardened_member"
ROLES = {
    PAD_TRAINING: Role("The PAD's training", PAD_WEIGHTS_TAG, ("defence",), ("harden_", "train_")),
    "asv_training_run": Role("The ASV's training", ASV_WEIGHTS_TAG, (), ("train_asv", "harden_")),
    "dev_audit_run": Role("The audit on dev", PAD_WEIGHTS_TAG, ("defence", "asv", ASV_WEIGHTS_TAG), ("audit_dev_",)),
    "eval_audit_run": Role("The audit on eval", PAD_WEIGHTS_TAG, ("defence", "asv", ASV_WEIGHTS_TAG), ("audit_eval_",)),
}


def find_lineage(client: MlflowClient, manifest: Manifest) -> dict[str, Run]:
    """The newest finished run for each role that the store has one for."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    found = {}
    for key, role in ROLES.items():
        # No text of the bundle's goes into the query.
        queries = (f"status = 'FINISHED' AND run_name LIKE '{name}%'" for name in role.names)
        runs = [
            run for query in queries for run in client.search_runs(experiments, query, order_by=["start_time DESC"])
        ]
        about = dict(manifest.about) | (manifest.about.get(HARDENED_MEMBER, {}) if key == PAD_TRAINING else {})
        exact = [run for run in runs if _agrees(run, about, (role.digest, *role.same))]
        # Version 0.1 tagged no weights.
        likely = [run for run in runs if role.digest not in run.data.tags and _agrees(run, about, role.same)]
        if candidates := exact or likely:
            found[key] = candidates[0]
    return found


def _agrees(run: Run, about: Mapping[str, object], names: tuple[str, ...]) -> bool:
    return all(run.data.tags.get(name) == about.get(name) for name in ("data_hash", *names))


def describe_lineage(lineage: Mapping[str, Run]) -> str:
    """Markdown, with links that work in the MLflow UI."""
    lines = []
    for key, role in ROLES.items():
        if key in lineage:
            info = lineage[key].info
            doubt = "" if role.digest in lineage[key].data.tags else ", going by its name and data alone"
            link = f"[{info.run_name}](#/experiments/{info.experiment_id}/runs/{info.run_id})"
            lines.append(f"- {role.title}: {link}{doubt}.")
        else:
            lines.append(f"- {role.title}: no run in this store is known to be it.")
    return "\n".join(lines)
