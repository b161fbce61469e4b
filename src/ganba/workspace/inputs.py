"""Checks on the user's folders, made before any work starts."""

from pathlib import Path

from ganba.corpus.asvspoof import read_asvspoof
from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError
from ganba.workspace.params import GATHERED_BACKGROUND, GATHERED_TALKERS, Params


def check_folders(params: Params, root: Path) -> None:
    corpus, background = ((root / path).resolve() for path in (params.corpus.path, params.corpus.background))
    if params.corpus.background != GATHERED_BACKGROUND and not background.is_dir():
        raise InputError(f"The background {background} is not a folder. Correct corpus.background or --background.")
    if params.corpus.path == GATHERED_TALKERS:
        return
    if not corpus.is_dir():
        raise InputError(f"The corpus {corpus} is not a folder. Correct corpus.path or --corpus.")
    if corpus.is_relative_to(background) or background.is_relative_to(corpus):
        raise InputError(
            f"The corpus {corpus} and the background {background} overlap, so the ASV would be trained on the "
            "speakers that test it. Give separate folders, outside the workspace."
        )
    if params.corpus.source == "asvspoof2019":
        read_asvspoof(corpus, params.scenario)
    else:
        read_speakers(corpus)
