"""Synthesise or download the speech that the user did not bring."""

from ganba.pipeline.inputs import check_speakers_differ
from ganba.pipeline.layout import Workspace
from ganba.simulate.talkers import synthesise_talkers


def run(workspace: Workspace) -> None:
    source, sizes = workspace.params.corpus.source, workspace.params.gather
    with workspace.writing(workspace.data("sources")) as folder:
        if source == "synthetic":
            synthesise_talkers(folder / "talkers", sizes.speakers, sizes.clips, seed=0, prefix="talker")
        elif source == "librispeech":
            from ganba.corpus.librispeech import gather_librispeech

            gather_librispeech(workspace.scratch / "downloads", folder / "talkers", sizes.clips)
            check_speakers_differ(folder / "talkers", workspace.root / workspace.params.corpus.background)
        if sizes.background_speakers:
            synthesise_talkers(
                folder / "background", sizes.background_speakers, sizes.background_clips, 1, "background"
            )
        else:
            (folder / "background").mkdir()
            (folder / "background" / ".empty").touch()
