"""Moving a registered version to production."""

from ganba.errors import InputError
from ganba.pipeline.gate import objections
from ganba.pipeline.layout import Workspace
from ganba.pipeline.production_copy import recover, save_copy
from ganba.pipeline.registration import register_export
from ganba.pipeline.replacement import Version, check_replaceable
from ganba.tracking.production import RefusedError, move_production, read_production
from ganba.tracking.store import connect


def promote(workspace: Workspace, number: int | None, override: str | None) -> None:
    """Without a number, the model that is in `export/`, wherever the alias `candidate` has got to."""
    if override is not None and not override.strip():
        raise InputError("An override needs a reason: --override 'why'.")
    recover(workspace, number)
    number = register_export(workspace) if number is None else number
    client = connect(workspace.root)
    start, new = read_production(client), Version.fetch(client, number)
    if start.version == number:
        print(f"Version {number} is in production already.")
        save_copy(workspace)
        return
    old = None if start.version is None else check_replaceable(workspace, client, new, start.version)
    if override is None and (found := objections(workspace, new, old)):
        raise RefusedError(f"Version {number} is refused:\n" + "\n".join(f"  {line}" for line in found))
    move_production(client, start, [*start.history, number], f"Override: {override}" if override else "Passed the gate")
    print(f"Version {number} is now in production" + (", by an override and without the gate." if override else "."))
    save_copy(workspace)
