"""An enrolled speaker, as a small JSON document."""

import json
import math
import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from ganba.errors import InputError
from ganba.runtime.replays import read_fingerprint

FORMAT_VERSION = 1
LARGEST_BYTES = 1 << 20
# Each is of up to 30 s, so that this many stay within that size.
MOST_FINGERPRINTS = 96
_REMEDY = "Give what `ganba enrol` wrote"


@dataclass(frozen=True)
class Voiceprint:
    """The mean `embedding` of `clips` recordings. It has meaning only for the ASV model `asv_id`.

    `fingerprints` are of those recordings, so that none of them passes as a test. Version 0.1 stored none.
    """

    asv_id: str
    clips: int
    embedding: tuple[float, ...]
    fingerprints: tuple[str, ...] = ()

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str, name: str = "The voiceprint") -> "Voiceprint":
        try:
            fields = json.loads(text)
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(f"{name} has format {fields['format_version']}, newer than this ganba reads.")
            embedding, fingerprints = tuple(map(float, fields["embedding"])), tuple(fields.get("fingerprints", ()))
            voiceprint = cls(str(fields["asv_id"]), int(fields["clips"]), embedding, fingerprints)
            if len(fingerprints) > MOST_FINGERPRINTS or not all(len(read_fingerprint(one)) for one in fingerprints):
                raise ValueError("its fingerprints")
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{name} is damaged or is not a voiceprint. {_REMEDY}.") from error
        # Embeddings have unit mean square, and a mean of them has no more.
        if not 0 < math.hypot(*voiceprint.embedding) <= 1.001 * math.sqrt(len(voiceprint.embedding)):
            raise InputError(f"{name} is damaged: its embedding is zero, too large or NaN. {_REMEDY}.")
        return voiceprint

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """The file appears whole or not at all. Only its owner can read it, because a voiceprint is biometric data."""
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder, a pipe or a device. Choose another file.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".ganba-", dir=target.parent) as scratch:
                with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=scratch, delete=False) as file:
                    file.write(self.to_json() + "\n")
                    file.flush()
                    os.fsync(file.fileno())
                if not overwrite:
                    # Claims the name. A hard link would do both steps at once, but not every file system has them.
                    target.touch(0o600, exist_ok=False)
                Path(file.name).replace(target)
        except FileExistsError as error:
            raise InputError(f"{error.filename} already exists. Choose another name, or pass --overwrite.") from error
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Choose another file.") from error

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Voiceprint":
        try:
            with Path(path).open(encoding="utf-8-sig") as file:
                return cls.from_json(file.read(LARGEST_BYTES), str(path))
        except OSError as error:
            raise InputError(f"Cannot read the voiceprint {path}: {error.strerror}. {_REMEDY}.") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not a voiceprint: it is not UTF-8 text. {_REMEDY}.") from error
