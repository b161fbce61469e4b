"""`ganba results`."""


def results() -> None:
    """Print this workspace's main table, and where its report is."""
    from ganba.pipeline.layout import Workspace
    from ganba.report.terminal import print_results

    print_results(Workspace.here().root / "reports")
