"""The LA and PA folders of ASVspoof 2019 as they unpack, which is also the layout that the simulator writes."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ganba.corpus.genders import GENDER_WORDS, read_genders
from ganba.corpus.listing import NONE, SPLITS, Enrolment, Gender, Listing, Trial, Utterance
from ganba.corpus.speakers import contents
from ganba.errors import InputError
from ganba.metrics.cells import Key, parse_keys
from ganba.metrics.protocol import read_protocol
from ganba.metrics.trials import index_trials
from ganba.tables import read_table

SCENARIOS = ("LA", "PA")

_ASV_SPLITS = ("dev", "eval")
# PA enrols each speaker once per environment, as in PA_0069_aaa.
_MODEL_IN_ENVIRONMENT = re.compile(r"(.+)_([abc]{3})")


@dataclass(frozen=True)
class _Layout:
    root: Path
    scenario: str

    def part(self, name: str) -> Path:
        return self.root / f"ASVspoof2019_{self.scenario}_{name}"

    def audio(self, split: str) -> Path:
        return self.part(split) / "flac"

    def cm_protocol(self, split: str) -> Path:
        kind = "trn" if split == "train" else "trl"
        return self.part("cm_protocols") / f"ASVspoof2019.{self.scenario}.cm.{split}.{kind}.txt"

    def asv_file(self, split: str, ending: str, part: str = "asv_protocols") -> Path:
        return self.part(part) / f"ASVspoof2019.{self.scenario}.asv.{split}.{ending}.txt"

    def enrolment_lists(self, split: str) -> list[Path]:
        pattern = self.asv_file(split, "*.trn")
        return sorted(pattern.parent.glob(pattern.name))

    def missing(self) -> list[Path]:
        needed = [path for split in SPLITS for path in (self.audio(split), self.cm_protocol(split))]
        needed += [self.asv_file(split, "gi.trl") for split in _ASV_SPLITS]
        unenrolled = [self.asv_file(split, "*.trn") for split in _ASV_SPLITS if not self.enrolment_lists(split)]
        return [path for path in needed if not path.exists()] + unenrolled


def read_asvspoof(folder: Path, scenario: str) -> Listing:
    """The CM protocols, the enrolment audio that they omit, and the ASV trials, from the LA or PA folder or above."""
    layout = _locate(folder, scenario)
    if missing := layout.missing():
        raise InputError(
            f"{layout.root} is not a whole ASVspoof 2019 {scenario} folder. Looked in vain for:"
            + "".join(f"\n  {path.relative_to(layout.root)}" for path in missing)
            + f"\nFound: {contents(layout.root)}\nUnpack all of {scenario}.zip there."
        )
    utterances: list[Utterance] = []
    enrolment: list[Enrolment] = []
    trials: list[Trial] = []
    genders: dict[str, Gender] = {}
    for split in SPLITS:
        listed = _read_cm_protocol(layout, split)
        utterances += listed
        if split in _ASV_SPLITS:
            models = _read_enrolment(layout, split, {utterance.speaker for utterance in listed}, genders)
            utterances += _enrolment_audio(layout, models, {utterance.name for utterance in listed})
            enrolment += models
            trials += _read_trials(layout, split, {model.model for model in models})
    stated = read_genders(layout.root, {utterance.speaker for utterance in utterances})
    genders |= {speaker: gender for speaker, gender in stated.items() if gender}
    gendered = (replace(utterance, gender=genders.get(utterance.speaker, "")) for utterance in utterances)
    return Listing(tuple(gendered), tuple(enrolment), tuple(trials))


def organisers_asv_scores(folder: Path, scenario: str, split: str) -> Path | None:
    """The scores of the challenge's own ASV system on a split's trials, if the folder has them."""
    path = _locate(folder, scenario).asv_file(split, "gi.trl.scores", part="asv_scores")
    return path if path.is_file() else None


def _locate(folder: Path, scenario: str) -> _Layout:
    if scenario not in SCENARIOS:
        raise InputError(f"There is no scenario {scenario!r}. Choose {' or '.join(SCENARIOS)}.")
    # Archive managers unpack LA.zip as LA/LA.
    for root in (folder, folder / scenario, folder / scenario / scenario):
        layout = _Layout(root, scenario)
        if layout.part("cm_protocols").is_dir():
            return layout
    raise InputError(
        f"Looked for ASVspoof2019_{scenario}_cm_protocols in {folder} and in {folder / scenario}, and found "
        f"{contents(folder)}. Give the folder that {scenario}.zip unpacks to, or choose the other scenario."
    )


def _read_cm_protocol(layout: _Layout, split: str) -> list[Utterance]:
    protocol, audio = read_protocol(layout.cm_protocol(split)), layout.audio(split)
    if protocol.speakers is None:
        raise InputError(f"{layout.cm_protocol(split)} names no speakers. Start each line with the speaker's id.")
    environments = protocol.environments or [NONE] * len(protocol.names)
    rows = zip(protocol.names, protocol.speakers, protocol.attacks, environments, strict=True)
    return [
        Utterance(name, audio / f"{name}.flac", speaker, split, attack=attack, environment=environment)
        for name, speaker, attack, environment in rows
    ]


def _read_enrolment(layout: _Layout, split: str, speakers: set[str], genders: dict[str, Gender]) -> list[Enrolment]:
    """The models of a split. Adds to `genders` what the names of the lists say."""
    models = []
    for path in layout.enrolment_lists(split):
        table = read_table(path)
        for index, row in enumerate(table.rows):
            model, *names = " ".join(row).replace(",", " ").split() or [""]
            if not names:
                raise table.error(index, "expected a model, then its utterances with commas between them.")
            in_environment = _MODEL_IN_ENVIRONMENT.fullmatch(model)
            speaker = in_environment[1] if in_environment and model not in speakers else model
            if gender := GENDER_WORDS.get(path.name.split(".")[-3]):
                genders[speaker] = gender
            models.append(Enrolment(model, speaker, split, tuple(names)))
    return models


def _enrolment_audio(layout: _Layout, models: list[Enrolment], listed: set[str]) -> list[Utterance]:
    utterances = {}
    for model in models:
        environment = model.model.removeprefix(model.speaker).removeprefix("_") or NONE
        for name in model.utterances:
            path = layout.audio(model.split) / f"{name}.flac"
            utterances[name] = Utterance(name, path, model.speaker, model.split, "", NONE, environment, True)
    return [utterance for name, utterance in utterances.items() if name not in listed]


def _read_trials(layout: _Layout, split: str, enrolled: set[str]) -> list[Trial]:
    table = read_table(layout.asv_file(split, "gi.trl"))
    # The claimed speaker, the utterance, in PA the environment, the attack, and the key.
    has_environment = len(table.rows[0]) == 5
    table.require_width(5 if has_environment else 4)
    models, names = table.column(0), table.column(1)
    if has_environment:
        specific = map("_".join, zip(models, table.column(2), strict=True))
        models = [model if model in enrolled else speaker for model, speaker in zip(specific, models, strict=True)]
    index_trials(table, list(map(" ".join, zip(models, names, strict=True))))
    words = {int(key): key.name.lower() for key in Key}
    rows = zip(models, names, parse_keys(table, table.column(-1), numbered=False).tolist(), strict=True)
    return [Trial(model, name, split, words[key]) for model, name, key in rows]
