"""Store one kind of cepstra for the classical countermeasures."""

from ganba.allocator import reuse_freed_memory
from ganba.corpus.corpus import Corpus
from ganba.corpus.store import write_store
from ganba.features.kinds import extract_each
from ganba.pipeline.layout import Workspace


def run(workspace: Workspace, kind: str) -> None:
    reuse_freed_memory()
    with workspace.writing(workspace.data("features", "classical", kind)) as folder:
        write_store(folder, extract_each(kind, Corpus(workspace.data("corpus")).audio))
