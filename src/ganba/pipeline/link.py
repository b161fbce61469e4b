"""The links from a workspace to the installation that runs it."""

import sysconfig
from pathlib import Path

from ganba.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]


def link_code(root: Path) -> None:
    """Point the workspace at this installation: DVC sees which code each stage ran, and finds `ganba` off the PATH."""
    code = root / "src" / "ganba"
    if code.exists() and not code.is_symlink() and code.resolve() != PACKAGE:
        raise InputError(
            f"This workspace has its own code in {code}, but ganba runs from {PACKAGE}. Activate its venv."
        )
    for link, target in ((code, PACKAGE), (root / ".ganba" / "bin", Path(sysconfig.get_path("scripts")).resolve())):
        if link.resolve() != target:
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(target, target_is_directory=True)
