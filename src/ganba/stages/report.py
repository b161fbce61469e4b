"""Gather every result into tables, figures and one page."""

from ganba.pipeline.layout import Workspace
from ganba.report.contents import build_sections
from ganba.report.data_files import write_data_files
from ganba.report.evidence import collect
from ganba.report.page import write_page
from ganba.report.sections.summary import cautions, main_table
from ganba.report.sections.verdict import verdict
from ganba.report.terminal import MAIN_TABLE_FILE, print_results
from ganba.report.text import markdown, plain


def run(workspace: Workspace) -> None:
    evidence, reports = collect(workspace), workspace.root / "reports"
    sections = build_sections(evidence)
    with workspace.writing(reports) as folder:
        write_data_files(evidence, folder)
        write_page(evidence, sections, folder)
        (folder / "tables.md").write_text(markdown(sections), encoding="utf-8")
        text = plain([main_table(evidence), *cautions(evidence), *verdict(evidence)])
        (folder / MAIN_TABLE_FILE).write_text(text, encoding="utf-8")
    print_results(reports)
