"""Checks on the user's folders, made before any work starts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ganba.corpus.asvspoof import read_asvspoof
from ganba.corpus.background import background_speakers
from ganba.corpus.labelled.needs import first_good_seed, missing_for_a_tandem
from ganba.corpus.labelled.reading import read_labelled
from ganba.corpus.labelled.recording import Recording, identity
from ganba.corpus.labelled.splits import Shares, Units
from ganba.corpus.listing import Listing
from ganba.corpus.readers import READERS
from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError
from ganba.pipeline.fingerprints import digest, noted_digest
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import GATHERED_BACKGROUND, GATHERED_TALKERS, LABELLED_ALONE, SIMULATED_SOURCES, Params


def own_folders(params: Params, root: Path) -> dict[str, Path]:
    """Those of `corpus` and `background` that the user brought."""
    folders = {}
    for part, key, gathered in (
        ("corpus", "path", GATHERED_TALKERS),
        ("background", "background", GATHERED_BACKGROUND),
    ):
        if (path := getattr(params.corpus, key)) != gathered:
            folders[part] = (root / path).resolve()
            if not folders[part].is_dir():
                raise InputError(f"The {part} {folders[part]} is not a folder. Correct corpus.{key} or --{part}.")
    return folders


def check_corpus(params: Params, root: Path) -> None:
    source, sources = params.corpus.source, [*SIMULATED_SOURCES, *READERS, LABELLED_ALONE]
    if source not in sources:
        raise InputError(f"params.yaml: corpus.source is {source!r}. Choose among {', '.join(sources)}.")
    if (source in ("synthetic", "librispeech", LABELLED_ALONE)) != (params.corpus.path == GATHERED_TALKERS):
        raise InputError(
            f"params.yaml: corpus.path is {GATHERED_TALKERS} for the sources synthetic, librispeech and labelled, and "
            "only for them. For your own recordings, set source to speakers and path to their folder."
        )
    folders = own_folders(params, root)
    if corpus := folders.get("corpus"):
        _check_own_corpus(params, root, corpus)
    _check_labelled(params, root, background_speakers(folders["background"]) if "background" in folders else set())


def _check_own_corpus(params: Params, root: Path, corpus: Path) -> None:
    background = (root / params.corpus.background).resolve()
    if corpus.is_relative_to(background) or background.is_relative_to(corpus):
        raise InputError(
            f"The corpus {corpus} and the background {background} overlap, so the ASV would be trained on the "
            "speakers that test it. Give separate folders, outside the workspace."
        )
    if reader := READERS.get(params.corpus.source):
        reader(corpus, params.scenario)
    else:
        check_speakers_differ(corpus, background)


def check_speakers_differ(corpus: Path, background: Path) -> None:
    shared = [speaker.name for speaker in read_speakers(corpus) if (background / speaker.name).is_dir()]
    _refuse_shared("The corpus", shared)


def _refuse_shared(holder: str, speakers: Sequence[str]) -> None:
    if speakers:
        raise InputError(
            f"{holder} and the background both have the speakers {', '.join(speakers[:10])}, so the ASV would be "
            "trained on those who test it. Take them out of one, or rename them if they are other people."
        )


def labelled_recordings(params: Params, root: Path) -> list[Recording]:
    """One that lies in the corpus's folder of speakers gets its speaker from there, and so stays in their split."""
    recordings = read_labelled(labelled_paths(params, root))
    folders, resolve = own_folders(params, root), cache(Path.resolve)
    if params.corpus.source in READERS:
        folders.pop("corpus", None)
    for part, folder in folders.items():
        for row, one in enumerate(recordings):
            if folder not in (parent := resolve(one.path.parent)).parents:
                continue
            if not one.is_bonafide:
                raise InputError(f"{one.path} is labelled a spoof, but the {part} takes it as bona fide. Move it out.")
            if part == "corpus":
                recordings[row] = replace(one, speaker=parent.relative_to(folder).parts[0])
    return recordings


def labelled_paths(params: Params, root: Path) -> list[Path]:
    return [absolute(root / Path(path).expanduser()) for path in params.labelled.paths]


def absolute(path: Path) -> Path:
    """A linked table keeps its own name and folder, which its paths start from."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def labelled_shares(params: Params) -> Shares:
    return Shares(params.labelled.dev_share, params.labelled.eval_share)


def labelled_digest(params: Params, root: Path, notes: Path) -> str:
    """Of what the tables say, the audio that they name and the parameters, wherever it all lies."""
    if not (recordings := labelled_recordings(params, root)):
        return ""
    audio = noted_digest([one.path for one in recordings], recordings[0].path.parent, notes)
    return digest(
        [replace(one, path=Path()) for one in recordings], audio, params.labelled.model_dump(exclude={"paths"})
    )


def plan_labelled(params: Params, root: Path, try_alone: bool) -> tuple[int, bool]:
    """A seed for the splits, and whether the labelled data is to stand alone, which it does only if it can."""
    units, shares = Units(labelled_recordings(params, root), {}), labelled_shares(params)
    if try_alone and any(one.speaker for one in units.recordings):
        seed = first_good_seed(units, shares, alone=True)
        if not any(missing_for_a_tandem(units.split(seed, shares))):
            return seed, True
    return first_good_seed(units, shares, alone=False), False


def require_a_tandem(recordings: Sequence[Recording]) -> None:
    if missing := list(missing_for_a_tandem(recordings)):
        raise InputError(
            f"The labelled data cannot train and test a tandem alone: {'; '.join(missing)}. Name more speakers in it, "
            "change its splits or labelled.split_seed, or use it beside a --corpus."
        )


def _check_labelled(params: Params, root: Path, in_background: set[str]) -> None:
    is_alone = params.corpus.source == LABELLED_ALONE
    if not params.labelled.paths:
        if is_alone:
            raise InputError("params.yaml: corpus.source is labelled, but labelled.paths is empty. Give --labelled.")
        return
    placed = Units(labelled_recordings(params, root), {}).split(params.labelled.split_seed, labelled_shares(params))
    if is_alone:
        require_a_tandem(placed)
    trained = set(map(identity, in_background))
    tested = dict.fromkeys(one.speaker for one in placed if one.split != "train")
    _refuse_shared("The labelled data", [speaker for speaker in tested if identity(speaker) in trained])


def encoder_folder(params: Params, name: str) -> Path | None:
    settings = params.pretrained[name]
    return model_folder(params, f"pretrained.{name}.encoder", settings.encoder, settings.revision)


def model_folder(params: Params, key: str, model: str, revision: str | None) -> Path | None:
    """None if the model that the parameter `key` names is on the hub."""
    if (folder := Path(params.own.folder) / Path(model).expanduser()).is_dir():
        return folder
    if not re.fullmatch(r"[0-9a-f]{40}", revision or ""):
        raise InputError(
            f"params.yaml: {key} is not a folder. If {model} is on Hugging Face, give the full hash of one of its "
            "commits as revision, so that its weights cannot change unnoticed."
        )
    return None


def main_listing(workspace: Workspace) -> Listing:
    """The corpus as the user brought it or as the simulator made it."""
    corpus, scenario = workspace.params.corpus, workspace.params.scenario
    if reader := READERS.get(corpus.source):
        return reader(workspace.root / corpus.path, scenario)
    return read_asvspoof(workspace.data("simulated"), scenario)
