"""Checks on the user's folders, made before any work starts."""

from pathlib import Path

from ganba.audio.files import walk
from ganba.corpus.readers import READERS
from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError
from ganba.pipeline.params import GATHERED_BACKGROUND, GATHERED_TALKERS, Params


def check_folders(params: Params, root: Path) -> None:
    corpus, background = ((root / path).resolve() for path in (params.corpus.path, params.corpus.background))
    if params.corpus.background != GATHERED_BACKGROUND and not background.is_dir():
        raise InputError(f"The background {background} is not a folder. Correct corpus.background or --background.")
    for key, folder in (("path", corpus), ("background", background)):
        if key not in params.corpus.linked and holds_folder_links(folder):
            raise InputError(
                f"{folder} holds links to folders, whose changes DVC cannot see. Add {key} to corpus.linked."
            )
    if params.corpus.path == GATHERED_TALKERS:
        return
    if not corpus.is_dir():
        raise InputError(f"The corpus {corpus} is not a folder. Correct corpus.path or --corpus.")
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
    if shared:
        raise InputError(
            f"The corpus and the background both have the speakers {', '.join(shared[:10])}, so the ASV would be "
            "trained on those who test it. Take them out of one, or rename them if they are other people."
        )


def holds_folder_links(folder: Path) -> bool:
    return folder.is_dir() and any(entry.is_symlink() and entry.is_dir() for entry in walk(folder))
