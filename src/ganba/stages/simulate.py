"""Synthesise or download the speech that the user did not bring, and make spoofs unless the corpus has its own."""

from ganba.corpus.speakers import read_speakers
from ganba.pipeline.inputs import check_speakers_differ
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import SIMULATED_SOURCES
from ganba.simulate.corpus import simulate_corpus
from ganba.simulate.talkers import synthesise_talkers


def run(workspace: Workspace) -> None:
    params, source, sizes = workspace.params, workspace.params.corpus.source, workspace.params.gather
    with workspace.writing(workspace.data("sources")) as folder:
        if source == "synthetic":
            synthesise_talkers(folder / "talkers", sizes.speakers, sizes.clips, seed=0, prefix="talker")
        elif source == "librispeech":
            from ganba.corpus.librispeech import gather_librispeech

            gather_librispeech(workspace.home / ".ganba" / "downloads", folder / "talkers", sizes.clips)
            check_speakers_differ(folder / "talkers", workspace.root / params.corpus.background)
        if sizes.background_speakers:
            synthesise_talkers(
                folder / "background", sizes.background_speakers, sizes.background_clips, 1, "background"
            )
    with workspace.writing(workspace.data("simulated")) as folder:
        if source in SIMULATED_SOURCES:
            speakers = read_speakers(workspace.root / params.corpus.path)
            simulate_corpus(speakers, folder, params.scenario, **params.simulation.model_dump())
