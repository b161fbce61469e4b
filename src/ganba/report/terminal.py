"""Printing a finished report's main table and verdict."""

import sys
from pathlib import Path

from ganba.errors import InputError

MAIN_TABLE_FILE = "main-table.txt"


def print_results(reports: Path) -> None:
    if not (reports / MAIN_TABLE_FILE).is_file():
        raise InputError(f"There is no report in {reports} yet. Run `dvc repro` to make it.")
    text = f"{(reports / MAIN_TABLE_FILE).read_text(encoding='utf-8')}\nReport: {reports / 'index.html'}"
    # Not every terminal or pipe can encode ε.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
