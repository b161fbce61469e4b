"""An ingested corpus: columns of labels, the packed audio and the ASV trials. It needs numpy alone."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ganba.corpus.listing import NONE, SPLITS
from ganba.corpus.manifest import (
    AUDIO_FOLDER,
    ENROLMENT,
    FORMAT_VERSION,
    HEADER_FILE,
    LABELLED_VERSION,
    MANIFEST,
    ORIGINS,
    TRIALS,
    Table,
)
from ganba.corpus.store import REBUILD, PackedStore
from ganba.errors import InputError


@dataclass(frozen=True, eq=False)
class Trials:
    """The ASV trials of one split. Trial `i` tests corpus row `rows[i]` against the model `models[i]`."""

    model_names: NDArray[np.str_]
    model_speakers: NDArray[np.str_]
    enrolment: list[NDArray[np.int64]]  # The corpus rows of each model.
    models: NDArray[np.int64]
    rows: NDArray[np.int64]
    keys: NDArray[np.str_]  # "target", "nontarget" or "spoof".

    def __len__(self) -> int:
        return len(self.rows)


class Corpus:
    """Every column, and `audio`, has one entry per row of the manifest.

    `sources` names a labelled row's table or folder, or a spoof's neural model, and is "" for the main corpus's rows.
    Those other rows' speaker may be "".
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            header = json.loads((folder / HEADER_FILE).read_bytes())
            version = header["version"]
            if version not in (FORMAT_VERSION, LABELLED_VERSION):
                raise InputError(f"The corpus {folder} has format {version}, which this ganba cannot read. {REBUILD}")
            self.fingerprint: str = header["fingerprint"]
        except (OSError, KeyError, ValueError) as error:
            raise self._damaged(error) from error
        columns = self._read(MANIFEST)
        self.names = columns["name"]
        self.speakers = columns["speaker"]
        self.genders = columns["gender"]
        self.splits = columns["split"]
        self.attacks = columns["attack"]
        self.environments = columns["environment"]
        self.is_bonafide: NDArray[np.bool_] = self.attacks == NONE
        self.is_enrolment: NDArray[np.bool_] = columns["role"] == "enrolment"
        blank = np.full(len(self), "")
        origins = self._read(ORIGINS) if version == LABELLED_VERSION else {"source": blank, "group": blank}
        self.sources: NDArray[np.str_] = origins["source"]
        self._groups = origins["group"]
        if len(self.sources) != len(self):
            raise self._damaged(f"{ORIGINS.file} has {len(self.sources)} rows, not {len(self)}")
        self.audio = PackedStore(folder / AUDIO_FOLDER)
        if len(self.audio) != len(self):
            raise self._damaged(f"{MANIFEST.file} has {len(self)} rows for {len(self.audio)} clips")

    def __len__(self) -> int:
        return len(self.names)

    def rows(self, split: str) -> NDArray[np.int64]:
        """The rows of a split's CM protocol, in its order. Enrolment audio is not among them."""
        return np.flatnonzero(_in_split(self.splits, split) & ~self.is_enrolment)

    def trials(self, split: str) -> Trials:
        """The trials of a split in the order of its trial list; empty if it has none."""
        enrolment, trials = (
            {name: column[_in_split(table["split"], split)] for name, column in table.items()}
            for table in self._asv_tables
        )
        # A model's lines are adjacent in the table.
        starts = np.sort(np.unique(enrolment["model"], return_index=True)[1])
        model_names = enrolment["model"][starts]
        return Trials(
            model_names=model_names,
            model_speakers=enrolment["speaker"][starts],
            enrolment=np.split(self._positions(enrolment["utterance"], self.names), starts)[1:],
            models=self._positions(trials["model"], model_names),
            rows=self._positions(trials["utterance"], self.names),
            keys=trials["key"],
        )

    @cached_property
    def clusters(self) -> NDArray[np.str_]:
        """What a bootstrap resamples whole: a row's speaker, or else its group, or else the row alone."""
        return np.where(self.speakers != "", self.speakers, np.where(self._groups != "", self._groups, self.names))

    @cached_property
    def is_known(self) -> NDArray[np.bool_]:
        """The rows of methods that the train split has."""
        return np.isin(self.attacks, self.attacks[self.splits == "train"])

    @cached_property
    def is_pad_only(self) -> NDArray[np.bool_]:
        """The labelled and neural rows that no speaker trial tests."""
        labelled = self.sources != ""
        if labelled.any():
            labelled[self._positions(self._asv_tables[1]["utterance"], self.names)] = False
        return labelled

    @cached_property
    def _asv_tables(self) -> list[dict[str, NDArray[np.str_]]]:
        return [self._read(ENROLMENT), self._read(TRIALS)]

    def _positions(self, wanted: NDArray[np.str_], names: NDArray[np.str_]) -> NDArray[np.int64]:
        position = {name: index for index, name in enumerate(names.tolist())}
        try:
            return np.array([position[name] for name in wanted.tolist()], np.int64)
        except KeyError as error:
            raise self._damaged(f"its trials name the unknown {error}") from error

    def _read(self, table: Table) -> dict[str, NDArray[np.str_]]:
        try:
            return table.read(self.folder)
        except (OSError, ValueError) as error:
            raise self._damaged(error) from error

    def _damaged(self, cause: object) -> InputError:
        return InputError(f"The ingested corpus {self.folder} is missing or damaged ({cause}). {REBUILD}")


def _in_split(splits: NDArray[np.str_], split: str) -> NDArray[np.bool_]:
    if split not in SPLITS:
        raise InputError(f"There is no split {split!r}. Choose from {', '.join(SPLITS)}.")
    return splits == split
