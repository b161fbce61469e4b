"""Refuse bad parameters and folders before any work starts."""

from ganba.pipeline.inputs import check_folders
from ganba.pipeline.layout import Workspace
from ganba.pipeline.networks import check_networks


def run(workspace: Workspace) -> None:
    check_networks(workspace.params)
    check_folders(workspace.params, workspace.root)
    # The output never changes. It only puts this stage ahead of the others.
    with workspace.writing(workspace.data("inputs", "checked")):
        pass
