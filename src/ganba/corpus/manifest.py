"""The files of an ingested corpus, and the CSV form of its tables."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

FORMAT_VERSION = 1
# Of a corpus with labelled rows, whose clips without a speaker an earlier reader would take for one speaker's.
LABELLED_VERSION = 2
HEADER_FILE = "corpus.json"
AUDIO_FOLDER = "audio"

# A leading apostrophe keeps a spreadsheet from running a name as a formula.
_QUOTED_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


@dataclass(frozen=True)
class Table:
    file: str
    columns: tuple[str, ...]

    def write(self, folder: Path, rows: Iterable[Sequence[str]]) -> None:
        (folder / self.file).unlink(missing_ok=True)  # It may be a link into DVC's cache.
        with self._open(folder, "w") as file:
            writer = csv.writer(file)
            writer.writerow(self.columns)
            writer.writerows([_quote(cell) for cell in row] for row in rows)

    def read(self, folder: Path) -> dict[str, NDArray[np.str_]]:
        """The columns by name. Raises ValueError if the table is not as it was written."""
        with self._open(folder, "r") as file:
            cells = [cell.removeprefix("'") for row in csv.reader(file) for cell in row]
        width = len(self.columns)
        if tuple(cells[:width]) != self.columns or len(cells) % width:
            raise ValueError(f"{self.file} does not have the columns {', '.join(self.columns)}")
        return {name: np.array(cells[width + index :: width], np.str_) for index, name in enumerate(self.columns)}

    def _open(self, folder: Path, mode: str) -> IO[Any]:
        # Names come from file names, which need not be valid UTF-8.
        return (folder / self.file).open(mode, encoding="utf-8", errors="surrogateescape", newline="")


def _quote(cell: str) -> str:
    return f"'{cell}" if cell != "-" and cell.startswith(_QUOTED_STARTS) else cell


MANIFEST = Table("manifest.csv", ("name", "speaker", "gender", "split", "attack", "environment", "role"))
ENROLMENT = Table("enrolment.csv", ("split", "model", "speaker", "utterance"))
TRIALS = Table("trials.csv", ("split", "model", "utterance", "key"))
ORIGINS = Table("origins.csv", ("source", "group"))
