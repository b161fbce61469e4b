"""A corpus as a list of clips."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from ganba.audio.decode import decode_int16
from ganba.audio.files import find_audio
from ganba.audio.pcm import to_float32
from ganba.corpus.corpus import Corpus
from ganba.corpus.external import read_external
from ganba.corpus.listing import NONE
from ganba.corpus.manifest import HEADER_FILE


@dataclass(frozen=True)
class Clip:
    """`name` can be a relative path, and has no extension. What its corpus does not say is None."""

    name: str
    is_bonafide: bool | None
    method: str | None
    speaker: str | None
    read: Callable[[], np.ndarray] = field(repr=False, compare=False)

    @property
    def waveform(self) -> np.ndarray:
        """Mono float32 at 16 kHz, read when it is asked for."""
        return to_float32(self.read())


def load_corpus(
    path: str | os.PathLike[str], audio: str | os.PathLike[str] | None = None, split: str = "eval"
) -> list[Clip]:
    """A protocol with its folder of `audio`; or one `split` of a workspace's corpus; or any folder of recordings."""
    path = Path(path).expanduser()
    if audio is not None:
        listed = read_external(path, Path(audio).expanduser()).utterances
        return [_labelled(one.name, one.attack, one.speaker, partial(decode_int16, one.path)) for one in listed]
    if folder := next((one for one in (path, path / "data" / "corpus") if (one / HEADER_FILE).is_file()), None):
        corpus = Corpus(folder)
        names, attacks, speakers = corpus.names.tolist(), corpus.attacks.tolist(), corpus.speakers.tolist()
        rows = corpus.rows(split)
        return [_labelled(names[i], attacks[i], speakers[i], partial(corpus.audio.__getitem__, i)) for i in rows]
    base = path if path.is_dir() else path.parent
    return [
        Clip(file.relative_to(base).with_suffix("").as_posix(), None, None, None, partial(decode_int16, file))
        for file in find_audio([path])
    ]


def _labelled(name: str, attack: str, speaker: str, read: Callable[[], np.ndarray]) -> Clip:
    return Clip(name, attack == NONE, None if attack == NONE else attack, speaker or None, read)
