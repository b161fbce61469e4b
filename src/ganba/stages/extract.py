"""Store one kind of cepstra for the classical countermeasures."""

from ganba.corpus.corpus import Corpus
from ganba.corpus.store import write_store
from ganba.device import pick_device
from ganba.features.kinds import extract_each
from ganba.pipeline.layout import Workspace


def run(workspace: Workspace, kind: str) -> None:
    with workspace.writing(workspace.data("features", "classical", kind)) as folder:
        write_store(folder, extract_each(kind, Corpus(workspace.data("corpus")).audio, pick_device()))
