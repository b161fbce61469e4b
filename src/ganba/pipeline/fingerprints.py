"""Digests of what decides a stage's output, and that DVC cannot watch by itself."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from ganba.audio.files import walk
from ganba.progress import track

PACKAGE = Path(__file__).resolve().parents[1]
# What a library imports of ours, through an entry point.
PLUGINS = {"mlflow": "ganba.tracking.plugin"}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="surrogateescape")).hexdigest()


def files_digest(files: Iterable[Path], root: Path) -> str:
    """Of their contents, and their names from `root` on."""
    return digest([(os.path.relpath(file, root), _file_digest(file)) for file in files])


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_digest(folder: Path, notes: Path) -> str:
    """Of all that is below it, behind links too."""
    return noted_digest([Path(entry) for entry in walk(folder) if entry.is_file()], folder, notes)


def noted_digest(files: Sequence[Path], root: Path, notes: Path) -> str:
    """`files_digest`, which `notes` keeps for as long as no name, size or time changes."""
    note = notes / digest(str(root), [(str(file), (stat := file.stat()).st_size, stat.st_ctime_ns) for file in files])
    if not note.exists() or not note.stat().st_size:
        found = files_digest(track(files, f"Reading {root.name}", len(files)), root)
        notes.mkdir(parents=True, exist_ok=True)
        note.write_text(found, encoding="utf-8")
    return note.read_text(encoding="utf-8")


def stage_names() -> list[str]:
    return sorted(path.stem for path in (PACKAGE / "stages").glob("[a-z]*.py"))


@cache
def code_digest(stage: str) -> str:
    return files_digest(sorted(stage_code(stage)), PACKAGE)


def stage_code(stage: str) -> set[Path]:
    """Every module that the stage can import, with any templates that lie beside them."""
    found, waiting = set[Path](), [*_files_of("ganba.cli.main"), *_files_of(f"ganba.stages.{stage}")]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imported_by(file)
    return found | {page for folder in {file.parent for file in found} for page in folder.glob("*.html")}


@cache
def _imported_by(file: Path) -> list[Path]:
    names = list(_import_names(ast.parse(file.read_bytes())))
    names += [PLUGINS[library] for name in names if (library := name.partition(".")[0]) in PLUGINS]
    return [found for name in names for found in _files_of(name)]


def _import_names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _import_names(child)


@cache
def _files_of(name: str) -> list[Path]:
    """The files of ours that importing a dotted name runs: each package on the way, and the module."""
    first, *parts = name.split(".")
    places = [PACKAGE.joinpath(*parts[:count]) for count in range(len(parts) + 1)] if first == "ganba" else []
    return [file for place in places for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file()]
