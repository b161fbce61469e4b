"""Everything that the report says, read from a workspace. Folders that the parameters no longer list are not read."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ganba.corpus.labelled.summary import Summary
from ganba.errors import InputError
from ganba.evaluation.results import EXAMPLES, NONE, PAPER, SEARCHED, WORST_CASE, read_results
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import Params
from ganba.report.outcomes import Outcome, Outcomes, Record

UNATTACKED, WHITE_BOX, BLACK_BOX = "unattacked", "white-box", "black-box"
AUDIT_DEV, AUDIT_EVAL = "audit-dev", "audit-eval"


@dataclass(frozen=True)
class Trial:
    values: dict[str, float]
    score: float
    pruned: bool


@dataclass(frozen=True)
class Search:
    seed: int
    name: str
    metric: str
    best: dict[str, float]
    trials: list[Trial]
    importances: dict[str, float]


@dataclass(frozen=True)
class AuditNotes:
    """Any reason in `masked` means that this audit's figures cannot be trusted."""

    seed: int
    defence: str
    split: str
    masked: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Evidence:
    """`students` and `asv` hold one set of figures for each seed. `examples` are the first seed's spectrograms."""

    params: Params
    records: list[Record]
    searches: list[Search]
    students: dict[str, list[dict[str, float]]]
    asv: list[dict[str, float]]
    audits: list[AuditNotes]
    examples: dict[str, np.ndarray]
    shipped: dict[str, Any]
    # FLAC files of one spoof under the eval audit of the exported system.
    sounds: dict[str, bytes]

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes.of(self.records)

    @property
    def labelled(self) -> Summary | None:
        return Summary.of(self.shipped["labelled"]) if "labelled" in self.shipped else None

    @property
    def is_official(self) -> bool:
        return self.params.corpus.source == "asvspoof2019" and not self.params.labelled.paths

    def main(self, origin: str, attack: str = NONE, defence: str = NONE, student: str = NONE) -> Outcome | None:
        """The first PAD and back end, attacked with the settings in `params.yaml`. A defence's first version counts."""
        params = self.params
        return self.outcomes.first(
            origin,
            pad=params.network_of(defence),
            asv=params.back_ends[0],
            attack=attack,
            epsilon=getattr(getattr(params, attack, None), "epsilon", None),
            defence=defence,
            student=student,
            setting=PAPER,
        )

    def sweep(self, attack: str) -> list[Outcome]:
        """White-box on the undefended system, at each ε in `params.yaml`."""
        return list(self.outcomes.where(WHITE_BOX, attack=attack, defence=NONE, setting=PAPER))

    def transferred(self, defence: str) -> list[Outcome]:
        """Each attack from the student that the black-box defences trained against."""
        source = self.params.black_box.source
        return [found for attack in self.params.attacks if (found := self.main(BLACK_BOX, attack, defence, source))]

    def worst_case(self, defence: str) -> Outcome | None:
        return self.outcomes.first(AUDIT_EVAL, attack=WORST_CASE, defence=defence)

    @property
    def headline_defences(self) -> list[str]:
        return list(dict.fromkeys([NONE, *self.params.defences, self.shipped["defence"]]))

    @property
    def headline(self) -> list[Outcome]:
        """The undefended and the hardened systems: unattacked, under each white-box attack, and in the audit."""
        found = []
        for defence in self.headline_defences:
            attacked = (self.main(WHITE_BOX, attack, defence) for attack in self.params.attacks)
            # With the paper's β the generator may lose the speaker, which would make the system look safer than it is.
            searched = self.outcomes.first(WHITE_BOX, attack="ganba", defence=defence, setting=SEARCHED)
            found += [self.main(UNATTACKED, defence=defence), *attacked, searched, self.worst_case(defence)]
        return [outcome for outcome in found if outcome]


def collect(workspace: Workspace) -> Evidence:
    params = workspace.params
    records = [
        Record(seed, origin, result)
        for seed in params.seeds
        for origin, folder in _result_folders(workspace, seed)
        for result in read_results(_existing(folder / "results.json").parent)
    ]
    # The first row that matches a system and an attack is then the one with the settings in params.yaml.
    records.sort(key=lambda record: (record.origin.startswith("audit"), record.result.labels.setting == SEARCHED))
    shipped = _read(workspace.root / "export" / "bundle.json")["about"]
    audited = workspace.results(params.seeds[0], "audit", f"{shipped['defence']}-eval", EXAMPLES)
    return Evidence(
        params,
        records,
        [search for seed in params.seeds for search in _searches(workspace, seed)],
        {
            student: [_read(workspace.models(seed, "students", student, "figures.json")) for seed in params.seeds]
            for student in params.black_box.students
        },
        [_read(workspace.models(seed, "asv", "figures.json")) for seed in params.seeds],
        [notes for seed in params.seeds for notes in _audit_notes(workspace, seed)],
        _examples(workspace),
        shipped,
        {path.stem: path.read_bytes() for path in audited.glob("*.flac")},
    )


def _result_folders(workspace: Workspace, seed: int) -> Iterator[tuple[str, Path]]:
    params = workspace.params
    yield UNATTACKED, workspace.results(seed, UNATTACKED)
    for defence in (NONE, *params.defences):
        for attack in params.attacks:
            yield WHITE_BOX, workspace.results(seed, WHITE_BOX, f"{defence}-{attack}")
    for student in params.black_box.students:
        yield BLACK_BOX, workspace.results(seed, BLACK_BOX, student)
    for study in params.classical.studies:
        yield study, workspace.results(seed, "studies", study)
    for _, split, folder in _audit_folders(workspace, seed):
        yield f"audit-{split}", folder


def _audit_folders(workspace: Workspace, seed: int) -> Iterator[tuple[str, str, Path]]:
    for defence in (NONE, *workspace.params.all_defences):
        for split in ("dev", "eval"):
            folder = workspace.results(seed, "audit", f"{defence}-{split}")
            if (folder / "results.json").exists():
                yield defence, split, folder


def _audit_notes(workspace: Workspace, seed: int) -> Iterator[AuditNotes]:
    for defence, split, folder in _audit_folders(workspace, seed):
        notes = _read(folder / "audit.json")
        yield AuditNotes(seed, defence, split, notes["masked"], notes["warnings"])


def _searches(workspace: Workspace, seed: int) -> Iterator[Search]:
    defences = (workspace.models(seed, "defences", defence) for defence in workspace.params.all_defences)
    for folder in (workspace.results(seed, "search"), *defences):
        for study in map(_read, sorted(folder.glob("*.study.json"))):
            trials = [Trial(trial["values"], trial["score"], trial["pruned"]) for trial in study["trials"]]
            yield Search(seed, study["name"], study["metric"], study["best"], trials, study["importances"])


def _examples(workspace: Workspace) -> dict[str, np.ndarray]:
    """`bonafide`, `spoof`, and that spoof under the name of each attack."""
    examples = {}
    for attack in workspace.params.attacks:
        folder = workspace.results(workspace.params.seeds[0], WHITE_BOX, f"{NONE}-{attack}")
        for key, name in (("bonafide", "bonafide"), ("spoof", "spoof"), (attack, "attacked")):
            examples[key] = np.load(_existing(folder / f"example-{name}.npy"))
    return examples


def _read(path: Path) -> Any:
    return json.loads(_existing(path).read_bytes())


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"The report needs {path}, which is missing. Run `dvc repro` to make it.")
    return path
