"""`bundle.json`: what a bundle holds, and the checksums that show it to be whole."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ganba.audio.bands import WIDE
from ganba.errors import InputError

# Format 2 added `bands`, the graph for voices alone, and more outputs of the gate.
FORMAT_VERSION = 2
MANIFEST = "bundle.json"
PAD_GRAPH, ASV_GRAPH, TANDEM_GRAPH, GATE_GRAPH = "pad.onnx", "asv.onnx", "tandem.onnx", "gate.onnx"
PAD_WEIGHTS, ASV_WEIGHTS = "pad.safetensors", "asv.safetensors"
VOICE_GRAPH = "voice.onnx"
FILES = (PAD_GRAPH, ASV_GRAPH, TANDEM_GRAPH, GATE_GRAPH, VOICE_GRAPH, PAD_WEIGHTS, ASV_WEIGHTS)
_REMEDY = "Copy the bundle again, or rebuild it with `dvc repro`"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Manifest:
    """`pad_threshold` is on calibrated scores. `calibration` holds `scale`, `offset` and the raw `threshold`.

    `bands` has the `calibration` and the `asv_threshold` of each band that is served. The graphs move a second band's
    scores so that its thresholds fall on the first's, which are the ones above. Format 1 has None: wide band alone.
    """

    pad: str
    back_end: str
    pad_threshold: float
    asv_threshold: float
    calibration: dict[str, float]
    asv_id: str
    embedding_size: int
    parity: float
    about: dict[str, Any]
    checksums: dict[str, str]
    bands: dict[str, dict[str, Any]] | None = None

    @property
    def id(self) -> str:
        """A name for the whole bundle: its graphs, its thresholds and its description."""
        return _own_checksum(self._fields())[:16]

    @property
    def is_demo(self) -> bool:
        return self.about.get("source") == "synthetic"

    @property
    def served_bands(self) -> list[str]:
        return list(self.bands or [WIDE])

    @property
    def files(self) -> list[str]:
        return [name for name in FILES if self.bands or name != VOICE_GRAPH]

    def _fields(self) -> dict[str, Any]:
        # JSON has no NaN or infinity, so such figures become null.
        fields = json.loads(json.dumps(asdict(self)), parse_constant=lambda _: None)
        return {name: value for name, value in fields.items() if name != "bands" or value}

    def save(self, folder: Path) -> None:
        fields = self._fields()
        document = {
            "format_version": FORMAT_VERSION if self.bands else 1,
            **fields,
            "own_checksum": _own_checksum(fields),
        }
        (folder / MANIFEST).write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        try:
            fields = json.loads(path.read_text(encoding="utf-8-sig"))
            version = fields.pop("format_version")
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {version}, newer than the {FORMAT_VERSION} that this ganba reads. "
                    "Upgrade ganba."
                )
            if fields.pop("own_checksum") != _own_checksum(fields):
                raise InputError(f"{path} is damaged or was edited: its checksum does not match. {_REMEDY}.")
            return cls(**fields)
        except OSError as error:
            raise InputError(
                f"{folder} is not a bundle: cannot read {MANIFEST} in it ({error.strerror}). "
                "Give a bundle folder as --model, or build one with `dvc repro` in a workspace."
            ) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged ({type(error).__name__}: {error}). {_REMEDY}.") from error

    @classmethod
    def load_checked(cls, folder: Path) -> "Manifest":
        """`load`, for a bundle whose files must be whole too."""
        manifest = cls.load(folder)
        manifest.read_files(folder)
        return manifest

    def read_files(self, folder: Path) -> dict[str, bytes]:
        """The content of every file of the bundle, each checked against its checksum."""
        contents = {}
        for name in self.files:
            try:
                contents[name] = (folder / name).read_bytes()
            except OSError as error:
                raise InputError(f"{folder / name} cannot be read: {error.strerror}. {_REMEDY}.") from error
            if checksum(contents[name]) != self.checksums.get(name):
                raise InputError(f"{folder / name} is damaged: its checksum does not match {MANIFEST}. {_REMEDY}.")
        return contents


def _own_checksum(fields: dict[str, Any]) -> str:
    return checksum(json.dumps(fields, sort_keys=True).encode())
