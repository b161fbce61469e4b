"""Make an ASVspoof-style corpus from bona fide speech. A corpus with spoofs of its own needs none."""

from ganba.corpus.speakers import read_speakers
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import SIMULATED_SOURCES
from ganba.simulate.corpus import simulate_corpus


def run(workspace: Workspace) -> None:
    params = workspace.params
    with workspace.writing(workspace.data("simulated")) as folder:
        if params.corpus.source in SIMULATED_SOURCES:
            speakers = read_speakers(workspace.root / params.corpus.path)
            simulate_corpus(speakers, folder, params.scenario, **params.simulation.model_dump())
