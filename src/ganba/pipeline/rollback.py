"""Back to a version that was in production before."""

from ganba.errors import InputError
from ganba.pipeline.layout import Workspace
from ganba.pipeline.production_copy import local_bundle, recover, save_copy
from ganba.pipeline.registration import register_once
from ganba.pipeline.replacement import Version, check_replaceable
from ganba.tracking.production import Production, RefusedError, back_to, move_production, read_production
from ganba.tracking.store import PRODUCTION, connect
from ganba.tracking.versions import LostBundleError, numbered


def roll_back(workspace: Workspace, number: int | None) -> None:
    recover(workspace, number)
    client = connect(workspace.root)
    start = read_production(client)
    if start.version is None:
        raise InputError(f"No version has the alias {PRODUCTION}, so there is nothing to roll back.")
    *earlier, number = _history_after(start, number)
    try:
        new = Version.fetch(client, number)
    except LostBundleError as error:
        if (copy := local_bundle(workspace, numbered(client, number).tags.get("bundle"))) is None:
            raise InputError(f"{error} Name an earlier version, or promote another.") from error
        new = Version.fetch(client, register_once(workspace, copy))
    check_replaceable(workspace, client, new, start.version)
    move_production(client, start, [*earlier, new.number], f"Rolled back from version {start.version}")
    print(f"Version {new.number} is in production again, in place of version {start.version}.")
    save_copy(workspace)


def _history_after(start: Production, number: int | None) -> list[int]:
    earlier = start.history[:-1]
    if number == start.version:
        raise InputError(f"Version {number} is the one in production. Name an earlier one.")
    if number is None and not earlier:
        raise InputError(
            f"No version is known to have been in production before {start.version}. "
            "To put another there, use `ganba promote VERSION`."
        )
    if number is not None and number not in earlier:
        raise RefusedError(
            f"Version {number} was not in production before version {start.version}. Use `ganba promote {number}`."
        )
    return earlier if number is None else back_to(earlier, number)
