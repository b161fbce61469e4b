"""Checks on the user's folders, made before any work starts."""

from pathlib import Path

from ganba.corpus.readers import READERS
from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError
from ganba.pipeline.params import GATHERED_BACKGROUND, GATHERED_TALKERS, SIMULATED_SOURCES, Params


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
    source, sources = params.corpus.source, [*SIMULATED_SOURCES, *READERS]
    if source not in sources:
        raise InputError(f"params.yaml: corpus.source is {source!r}. Choose among {', '.join(sources)}.")
    if (source in ("synthetic", "librispeech")) != (params.corpus.path == GATHERED_TALKERS):
        raise InputError(
            f"params.yaml: corpus.path is {GATHERED_TALKERS} for the sources synthetic and librispeech, and only for "
            "them. For your own recordings, set source to speakers and path to their folder."
        )
    if (corpus := own_folders(params, root).get("corpus")) is None:
        return
    background = (root / params.corpus.background).resolve()
    if corpus.is_relative_to(background) or background.is_relative_to(corpus):
        raise InputError(
            f"The corpus {corpus} and the background {background} overlap, so the ASV would be trained on the "
            "speakers that test it. Give separate folders, outside the workspace."
        )
    if reader := READERS.get(source):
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
