"""Sum up a folder that holds links to folders, which DVC's own hash leaves out."""

import hashlib
import os

from ganba.audio.files import walk
from ganba.pipeline.layout import Workspace


def run(workspace: Workspace, key: str) -> None:
    root, digest = workspace.root / getattr(workspace.params.corpus, key), hashlib.sha256()
    for entry in walk(root):
        if entry.is_file():
            status = entry.stat()
            digest.update(repr((os.path.relpath(entry, root), status.st_size, status.st_mtime_ns)).encode())
    with workspace.writing(workspace.data("inputs", key)) as folder:
        (folder / "listing.sha256").write_text(digest.hexdigest(), encoding="utf-8")
