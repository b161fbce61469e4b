"""The commands that add to the registry, and move its alias `production`."""

from pathlib import Path
from typing import Annotated

import typer


def register(bundle: Annotated[Path, typer.Argument(help="A folder, such as `ganba calibrate` writes.")]) -> None:
    """Add a bundle to this workspace's registry. `dvc repro` does so by itself for export/."""
    from ganba.pipeline.layout import Workspace
    from ganba.pipeline.registration import register_once

    version = register_once(Workspace.here(), bundle)
    print(f"Next: ganba promote {version}")


def promote(
    version: Annotated[int | None, typer.Argument(help="By default, the model in export/.")] = None,
    override: Annotated[
        str | None, typer.Option(metavar="REASON", help="Skip the gate. The reason is recorded.")
    ] = None,
) -> None:
    """Put a version in production, if it passes the gate in params.yaml. Exit status 1 means that it was refused."""
    from ganba.pipeline import promotion
    from ganba.pipeline.layout import Workspace

    promotion.promote(Workspace.here(), version, override)


def rollback(version: Annotated[int | None, typer.Argument(help="By default, the one before.")] = None) -> None:
    """Put the version that was in production before back."""
    from ganba.pipeline.layout import Workspace
    from ganba.pipeline.rollback import roll_back

    roll_back(Workspace.here(), version)
