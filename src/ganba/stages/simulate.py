"""Make an ASVspoof-style corpus from bona fide speech. The real ASVspoof 2019 needs none."""

from ganba.corpus.speakers import read_speakers
from ganba.simulate.corpus import simulate_corpus
from ganba.workspace.layout import Workspace


def run(workspace: Workspace) -> None:
    params = workspace.params
    with workspace.writing(workspace.data("simulated")) as folder:
        if params.corpus.source != "asvspoof2019":
            speakers = read_speakers(workspace.root / params.corpus.path)
            simulate_corpus(speakers, folder, params.scenario, **params.simulation.model_dump())
