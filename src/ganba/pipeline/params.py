"""`params.yaml`, typed and checked."""

import difflib
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from pydantic import NonNegativeInt as Count
from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from ganba.classical.config import ClassicalConfig
from ganba.defences import DEFENCES
from ganba.errors import InputError
from ganba.settings import (
    AsvSettings,
    AuditSettings,
    DefenceSettings,
    GanbaSettings,
    PadSettings,
    PretrainedSettings,
    RobustSettings,
    StudentSettings,
)

WORKSPACE_VERSION = 2
SIMULATED_SOURCES = ("synthetic", "librispeech", "speakers")
LABELLED_ALONE = "labelled"
GATHERED_TALKERS = "data/sources/talkers"
GATHERED_BACKGROUND = "data/sources/background"


def _without_repeats[Item](items: list[Item]) -> list[Item]:
    if len(set(items)) < len(items):
        raise ValueError("an entry is listed twice")
    return items


def _splittable(command: str) -> str:
    shlex.split(command)
    return command


def _address(address: str) -> str:
    if not re.fullmatch(r"[\w.]+:\w+", address):
        raise ValueError("write it as module:function, such as my_models:load")
    return address


type Distinct[Item] = Annotated[list[Item], AfterValidator(_without_repeats)]
type AtLeastOne[Item] = Annotated[list[Item], AfterValidator(_without_repeats), Field(min_length=1)]
Address = Annotated[str, AfterValidator(_address)]
PadName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class CorpusParams(Section):
    source: str
    path: str = Field(min_length=1)
    background: str = Field(min_length=1)


class LabelledParams(Section):
    paths: Distinct[Annotated[str, Field(min_length=1)]]
    dev_share: float = Field(ge=0, lt=0.5)
    eval_share: float = Field(ge=0, lt=0.5)
    split_seed: Count
    equalise: bool


class OwnParams(Section):
    pads: dict[PadName, Address]
    asv: Annotated[str, AfterValidator(lambda name: name if name.lower().endswith(".onnx") else _address(name))] | None
    folder: str


class GatherParams(Section):
    speakers: PositiveInt
    clips: PositiveInt
    background_speakers: Count
    background_clips: PositiveInt


class SimulationParams(Section):
    seed: Count
    enrolment_clips: PositiveInt
    spoofs_per_clip: PositiveInt
    methods: AtLeastOne[str] | None


class NeuralParams(Section):
    model: str = Field(min_length=1)
    revision: str | None
    share: float = Field(gt=0, le=1)
    voices: Distinct[str]


class FgsmParams(Section):
    epsilon: PositiveFloat
    sweep: Distinct[PositiveFloat]


class PgdParams(FgsmParams):
    steps: PositiveInt


class EvaluationParams(Section):
    spoofs: PositiveInt | None


class SearchParams(Section):
    ganba_trials: PositiveInt
    epsilon_trials: PositiveInt
    defence_trials: Count
    steps: PositiveInt
    pgd_steps: PositiveInt
    spoofs: PositiveInt | None


class BlackBoxParams(Section):
    students: Distinct[str]
    defences: Distinct[str]
    source: str

    @model_validator(mode="after")
    def _source_is_trained(self) -> Self:
        if self.defences and self.source not in self.students:
            raise ValueError(f"its defences train against the student {self.source}, so add that to students")
        return self


class ClassicalParams(Section):
    features: Distinct[Literal["mfcc", "lfcc", "cqcc"]]
    classifiers: Distinct[Literal["gmm", "svm", "svmstats", "adaboost"]]
    studies: Distinct[Literal["fusion", "gender", "silence"]]
    settings: ClassicalConfig

    @property
    def pads(self) -> list[str]:
        return [f"{feature}-{classifier}" for feature in self.features for classifier in self.classifiers]


class AuditParams(Section):
    full: bool
    surrogate_steps: PositiveInt
    quick: AuditSettings


class ExportParams(Section):
    most_misses: float = Field(ge=0, le=100)


class ReportParams(Section):
    bonafide_audio: bool


class GateParams(Section):
    parity: PositiveFloat
    most_misses: float = Field(ge=0, le=100)
    most_false_accepts: float = Field(ge=0, le=100)
    most_unknown_accepts: float = Field(ge=0, le=100)
    tolerance: float = Field(ge=0, le=100)


class Params(Section):
    workspace_version: int
    profile: Literal["demo", "speech", "asvspoof2019"]
    scenario: Literal["LA", "PA"]
    seeds: AtLeastOne[Count]
    pads: AtLeastOne[str]
    back_ends: AtLeastOne[Literal["plda", "bvector", "cosine"]]
    attacks: Distinct[Literal["fgsm", "pgd", "ganba"]]
    defences: Distinct[str]
    adaptive_defences: Distinct[str]
    beside: Distinct[str]
    black_box: BlackBoxParams
    classical: ClassicalParams
    own: OwnParams
    corpus: CorpusParams
    labelled: LabelledParams
    gather: GatherParams
    simulation: SimulationParams
    neural_spoofs: Distinct[str]
    neural: dict[PadName, NeuralParams]
    telephone_share: float = Field(ge=0, le=0.5)
    asv: AsvSettings
    pad: PadSettings
    pretrained: dict[PadName, PretrainedSettings]
    fgsm: FgsmParams
    pgd: PgdParams
    ganba: GanbaSettings
    student: StudentSettings
    defence: DefenceSettings
    robust: RobustSettings
    search: SearchParams
    evaluation: EvaluationParams
    audit: AuditParams
    export: ExportParams
    gate: GateParams
    report: ReportParams
    launcher: Annotated[str, AfterValidator(_splittable)]
    checkpoint_seconds: float = Field(ge=0)

    @model_validator(mode="after")
    def _defences_fit(self) -> Self:
        lists = {"defences": self.defences, "adaptive_defences": self.adaptive_defences}
        for key, names in (lists | {"black_box.defences": self.black_box.defences}).items():
            for name in names:
                if name not in DEFENCES:
                    known = ", ".join(name for name, defence in DEFENCES.items() if defence.listed_in == key)
                    raise ValueError(f"{key} names {name!r}. Choose among {known}")
                if DEFENCES[name].listed_in != key:
                    raise ValueError(f"{name} belongs in the list {DEFENCES[name].listed_in}")
        if not self.all_defences:
            raise ValueError("no defence is listed, so there is no hardened system to export")
        if absent := [name for name in self.beside if name not in self.pads]:
            raise ValueError(f"beside names {absent[0]}, so add that to pads")
        if self.beside and not self.adaptive_defences:
            raise ValueError("the PADs in beside stand beside an adaptive defence, so list one in adaptive_defences")
        if self.own.asv and self.defence.train_asv:
            raise ValueError("defence.train_asv trains our own ASV, so it must be false where own.asv is set")
        return self

    @model_validator(mode="after")
    def _neural_spoofs_fit(self) -> Self:
        if absent := [name for name in self.neural_spoofs if name not in self.neural]:
            raise ValueError(f"neural_spoofs names {absent[0]}, so describe that under neural")
        if self.neural_spoofs and self.corpus.source == LABELLED_ALONE:
            raise ValueError("neural_spoofs are made from a corpus's clips, so it must be empty where there is none")
        return self

    def companions_of(self, defence: str) -> list[str]:
        return self.beside if defence in self.adaptive_defences else []

    def network_of(self, defence: str) -> str:
        """The name of the PAD that a defence gives."""
        network = self.robust.network if defence in self.adaptive_defences else self.pads[0]
        return "+".join([network, *self.companions_of(defence)])

    @property
    def robust_settings(self) -> RobustSettings:
        """Under replay, another room or microphone is the very cue."""
        return self.robust if self.scenario == "LA" else replace(self.robust, elsewhere_share=0.0)

    @property
    def trained_elsewhere(self) -> list[str]:
        """The PADs that cannot start from nothing."""
        return [*self.own.pads, *self.pretrained]

    @property
    def contenders(self) -> list[str]:
        """The defences that may be exported. Only the adaptive ones have the PADs in `beside`."""
        return self.adaptive_defences if self.beside else self.all_defences

    @property
    def all_defences(self) -> list[str]:
        return [*self.defences, *self.black_box.defences, *self.adaptive_defences]


class _DatelessConstructor(RoundTripConstructor):
    """No parameter is a date, so what looks like one is text."""


_DatelessConstructor.add_constructor("tag:yaml.org,2002:timestamp", RoundTripConstructor.construct_yaml_str)


def parse_yaml(content: bytes | str, name: object) -> Any:
    """The document, with its comments. YAML's own rules decide the encoding."""
    reader = YAML()
    reader.Constructor = _DatelessConstructor
    try:
        return reader.load(content)
    except (YAMLError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{name} cannot be read as YAML: {error}") from error


def read_yaml(path: Path) -> Any:
    return parse_yaml(path.read_bytes(), path)


def check_params(document: Any) -> Params:
    try:
        params = Params.model_validate(document)
        lines = list(_truths_taken_for_numbers(document, params.model_dump(), ()))
    except ValidationError as error:
        problems = error.errors()
        lines = [_describe(problem, problems) for problem in problems]
    if lines:
        raise InputError("params.yaml has mistakes:" + "".join(f"\n  {line}" for line in lines))
    return params


def _truths_taken_for_numbers(written: Any, read: Any, place: tuple[object, ...]) -> Iterator[str]:
    """pydantic's strict mode would catch these, but would also refuse 1e3 steps."""
    if isinstance(read, dict | list | tuple):
        for key in read if isinstance(read, dict) else range(len(read)):
            yield from _truths_taken_for_numbers(written[key], read[key], (*place, key))
    elif isinstance(written, bool | ScalarBoolean) and not isinstance(read, bool):
        yield f"{'.'.join(map(str, place))}: it must be a number. It is {str(bool(written)).lower()}."


def _describe(problem: Mapping[str, Any], problems: list[Any]) -> str:
    *section, key = map(str, problem["loc"] or ["the file"])
    place = ".".join([*section, key])
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        absent = [p["loc"][-1] for p in problems if p["type"] == "missing" and list(p["loc"][:-1]) == section]
        guess = difflib.get_close_matches(key, absent, n=1)
        return f"{place}: no such parameter." + (f" Did you mean {guess[0]}?" if guess else "")
    if problem["type"] == "missing":
        return f"{place}: missing."
    value = "" if isinstance(problem["input"], Mapping) else f" It is {problem['input']!r}."
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}.{value}"
