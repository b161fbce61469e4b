"""`ganba results`."""


def results() -> None:
    """Print this workspace's main table, and where its report is."""
    from ganba.report.terminal import print_results
    from ganba.workspace.layout import Workspace

    print_results(Workspace.here().root / "reports")
