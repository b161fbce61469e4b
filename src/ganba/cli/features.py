"""`ganba features`: audio files in, one array of features per file out."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ganba.errors import InputError


class Kind(StrEnum):
    """The keys of `EXTRACTORS`, named here so that `--help` need not import NumPy."""

    SPECTROGRAM = "spectrogram"
    ASV_MFCC = "asv-mfcc"
    MFCC = "mfcc"
    LFCC = "lfcc"
    CQCC = "cqcc"


def features(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", case_sensitive=False, help=f"One of {', '.join(Kind)}.")],
    audio: Annotated[list[Path], typer.Argument(help="Audio files, or folders to search for them.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace arrays that are already there.")] = False,
) -> None:
    """Write the features of each recording to OUT/STEM.npy, as float32 [frames, coefficients]."""
    from ganba.allocator import reuse_freed_memory
    from ganba.audio.files import find_audio
    from ganba.progress import track

    reuse_freed_memory()
    targets = _plan_targets(list(find_audio(audio)), out, overwrite)
    failures = 0
    for source, target in track(targets.items(), kind.value, len(targets)):
        try:
            _write_features(kind, source, target)
        except InputError as error:
            failures += 1
            print(f"Error: {error}", file=sys.stderr)
    print(f"Wrote {kind.value} features of {len(targets) - failures} of {len(targets)} files to {out}")
    if failures:
        raise typer.Exit(InputError.exit_status)


def _plan_targets(sources: list[Path], out: Path, overwrite: bool) -> dict[Path, Path]:
    """Where each file's features go. Any clash is refused before a single array is written."""
    by_stem: dict[str, Path] = {}
    for source in sources:
        # Names that differ only in case are one file on macOS and Windows.
        first = by_stem.setdefault(source.stem.casefold(), source)
        if first.resolve() != source.resolve():
            raise InputError(
                f"{first} and {source} would both be written to {out / source.stem}.npy. "
                "Rename one, or give each its own --out."
            )
    targets = {source: out / f"{source.stem}.npy" for source in by_stem.values()}
    try:
        out.mkdir(parents=True, exist_ok=True)
        existing = [target for target in targets.values() if target.exists()]
    except OSError as error:
        raise InputError(f"Cannot use {out} as the output folder: {error.strerror}. Give another --out.") from error
    if existing and not overwrite:
        raise InputError(f"{existing[0]} already exists. Pass --overwrite to replace it, or give another --out.")
    return targets


def _write_features(kind: Kind, source: Path, target: Path) -> None:
    import numpy as np

    from ganba.audio.decode import decode
    from ganba.features.kinds import EXTRACTORS

    waveform = decode(source)
    try:
        np.save(target, EXTRACTORS[kind.value](waveform))
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Give another --out.") from error
