"""Make the spoofs of one neural source."""

import numpy as np

from ganba.allocator import reuse_freed_memory
from ganba.corpus.listing import Utterance
from ganba.hub import model_file
from ganba.pipeline.inputs import main_listing, model_folder
from ganba.pipeline.layout import Workspace
from ganba.simulate.frames import Samples
from ganba.simulate.neural.copies import Copier
from ganba.simulate.neural.piper import PiperVoice
from ganba.simulate.neural.source import Maker, write_spoofs


def run(workspace: Workspace, name: str) -> None:
    reuse_freed_memory()
    params, settings = workspace.params, workspace.params.neural[name]
    model = str(model_folder(params, f"neural.{name}.model", settings.model, settings.revision) or settings.model)
    make = (
        _speaking(model, settings.revision, settings.voices) if settings.voices else _copying(model, settings.revision)
    )
    with workspace.writing(workspace.data("neural", name)) as folder:
        write_spoofs(main_listing(workspace), name, make, settings.share, not settings.voices, folder)


def _copying(model: str, revision: str | None) -> Maker:
    copier = Copier(model, revision)
    return lambda original, waveform, rng: copier(waveform, rng)


def _speaking(model: str, revision: str | None, files: list[str]) -> Maker:
    voices = [
        PiperVoice(model_file(model, revision, file), model_file(model, revision, f"{file}.json"), seed)
        for seed, file in enumerate(files, start=1)
    ]

    def speak(original: Utterance, waveform: Samples, rng: np.random.Generator) -> Samples:
        # The last of several is heard in eval alone, which shows whether a PAD has only learnt the voices.
        heard = len(voices) if original.split == "eval" else max(1, len(voices) - 1)
        return voices[rng.integers(heard)].speak(len(waveform), rng)

    return speak
