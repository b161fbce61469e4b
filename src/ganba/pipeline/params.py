"""`params.yaml`, typed and checked."""

import difflib
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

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
from ruamel.yaml.error import YAMLError

from ganba.classical.config import ClassicalConfig
from ganba.corpus.readers import READERS
from ganba.errors import InputError
from ganba.settings import (
    AsvSettings,
    AuditSettings,
    DefenceSettings,
    GanbaSettings,
    PadSettings,
    RobustSettings,
    StudentSettings,
)

SIMULATED_SOURCES = ("synthetic", "librispeech", "speakers")
GATHERED_TALKERS = "data/sources/talkers"
GATHERED_BACKGROUND = "data/sources/background"

Item = TypeVar("Item")


def _without_repeats(items: list[Item]) -> list[Item]:
    if len(set(items)) < len(items):
        raise ValueError("an entry is listed twice")
    return items


def _splittable(command: str) -> str:
    shlex.split(command)
    return command


Distinct = Annotated[list[Item], AfterValidator(_without_repeats)]
AtLeastOne = Annotated[list[Item], AfterValidator(_without_repeats), Field(min_length=1)]
BlackBoxDefence = Literal["adv-fgsm", "adv-pgd", "adv-ganba", "ganba-black-box"]
# Each kind of defence depends on other stages, so each has its own list.
DEFENCE_LISTS = {"ganba": "defences", "ganba-robust": "adaptive_defences"} | dict.fromkeys(
    get_args(BlackBoxDefence), "black_box.defences"
)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class CorpusParams(Section):
    source: str
    path: str = Field(min_length=1)
    background: str = Field(min_length=1)
    linked: Distinct[Literal["path", "background"]]

    @model_validator(mode="after")
    def _path_fits_source(self) -> Self:
        if self.source not in (*SIMULATED_SOURCES, *READERS):
            raise ValueError(f"the source is {self.source!r}. Choose among {', '.join([*SIMULATED_SOURCES, *READERS])}")
        if (self.source in ("synthetic", "librispeech")) != (self.path == GATHERED_TALKERS):
            raise ValueError(
                f"the path is {GATHERED_TALKERS} for the sources synthetic and librispeech, and only for them. "
                "For your own recordings, set source to speakers and path to their folder"
            )
        return self


class GatherParams(Section):
    speakers: PositiveInt
    clips: PositiveInt
    background_speakers: Count
    background_clips: PositiveInt


class SimulationParams(Section):
    seed: Count
    enrolment_clips: PositiveInt
    spoofs_per_clip: PositiveInt


class FeatureParams(Section):
    augmented_copies: Count


class FgsmParams(Section):
    epsilon: PositiveFloat
    sweep: Distinct[PositiveFloat]

    @property
    def iterations(self) -> int:
        return 1


class PgdParams(FgsmParams):
    steps: PositiveInt

    @property
    def iterations(self) -> int:
        return self.steps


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
    defences: Distinct[BlackBoxDefence]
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


class GateParams(Section):
    parity: PositiveFloat
    most_misses: float = Field(ge=0, le=100)
    most_false_accepts: float = Field(ge=0, le=100)
    tolerance: float = Field(ge=0, le=100)


class Params(Section):
    profile: Literal["demo", "speech", "asvspoof2019"]
    scenario: Literal["LA", "PA"]
    seeds: AtLeastOne[Count]
    pads: AtLeastOne[str]
    back_ends: AtLeastOne[Literal["plda", "bvector"]]
    attacks: Distinct[Literal["fgsm", "pgd", "ganba"]]
    defences: Distinct[Literal["ganba"]]
    adaptive_defences: Distinct[Literal["ganba-robust"]]
    black_box: BlackBoxParams
    classical: ClassicalParams
    corpus: CorpusParams
    gather: GatherParams
    simulation: SimulationParams
    features: FeatureParams
    asv: AsvSettings
    pad: PadSettings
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
    launcher: Annotated[str, AfterValidator(_splittable)]
    checkpoint_seconds: float = Field(ge=0)

    @model_validator(mode="after")
    def _crops_survive_pooling(self) -> Self:
        least = 1 << (len(self.pad.lcnn_widths) + 1) // 2
        frames = {"pad.window_frames": self.pad.window_frames, "ganba.crop_frames": self.ganba.crop_frames}
        frames |= {"robust.window_frames": self.robust.window_frames} if self.robust.network == "lcnn" else {}
        if short := [name for name, count in frames.items() if count < least]:
            raise ValueError(f"with these lcnn_widths, {' and '.join(short)} must be at least {least}")
        return self

    @model_validator(mode="after")
    def _something_ships(self) -> Self:
        if not self.all_defences:
            raise ValueError("no defence is listed, so there is no hardened system to export")
        return self

    @property
    def all_defences(self) -> list[str]:
        return [*self.defences, *self.black_box.defences, *self.adaptive_defences]


def read_yaml(path: Path) -> Any:
    """The document, with its comments. YAML's own rules decide the encoding."""
    try:
        return YAML().load(path.read_bytes())
    except (OSError, YAMLError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def check_params(document: Any) -> Params:
    try:
        return Params.model_validate(document)
    except ValidationError as error:
        problems = error.errors()
        lines = "\n".join(f"  {_describe(problem, problems)}" for problem in problems)
        raise InputError(f"params.yaml has mistakes:\n{lines}") from None


def _describe(problem: Mapping[str, Any], problems: list[Any]) -> str:
    *section, key = map(str, problem["loc"] or ["the file"])
    place = ".".join([*section, key])
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        absent = [p["loc"][-1] for p in problems if p["type"] == "missing" and list(p["loc"][:-1]) == section]
        guess = difflib.get_close_matches(key, absent, n=1)
        return f"{place}: no such parameter." + (f" Did you mean {guess[0]}?" if guess else "")
    if problem["type"] == "missing":
        return f"{place}: missing."
    if problem["type"] == "literal_error" and str(problem["input"]) in DEFENCE_LISTS:
        return f"{place}: {problem['input']} belongs in the list {DEFENCE_LISTS[problem['input']]}."
    value = "" if isinstance(problem["input"], Mapping) else f" It is {problem['input']!r}."
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}.{value}"
