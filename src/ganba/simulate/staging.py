"""Make a folder appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ganba.errors import InputError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `folder` if the block succeeds."""
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Remove it, or name another folder.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-")
    except OSError as error:
        raise InputError(f"Cannot create {folder}: {error.strerror}. Name a folder that you can write to.") from error
    with scratch:
        draft = Path(scratch.name) / "draft"
        draft.mkdir()
        yield draft
        draft.replace(folder)
