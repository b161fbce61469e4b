"""Names come from users' folders and protocols, and stay text in every output."""

import csv
import html
import json
import os
import shutil
import subprocess
from dataclasses import asdict

import pytest

from ganba.corpus.labelled.summary import Part, Summary
from ganba.stages.report import run

NAME = "=1+1|$\\x$ <img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


@pytest.fixture(scope="module")
def reports(fabricate, tmp_path_factory):
    corpus = {"source": "speakers", "path": NAME}
    workspace = fabricate(tmp_path_factory.mktemp("markup"), changes=["attacks=[]"], corpus=corpus, method=NAME)
    path = workspace.results(0, "unattacked/results.json")
    records = json.loads(path.read_text())
    records[-1]["labels"]["pad"] = NAME
    path.write_text(json.dumps(records))
    bundle = workspace.root / "export/bundle.json"
    before, after = {"level": 10, "duration": 20, "bandwidth": 50}, {"level": 49, "duration": 21, "bandwidth": 50}
    labelled = asdict(Summary([Part(NAME, "train", 1200, 30, 2, 0, 0)], 0, before, after, bound=40))
    bundle.write_text(json.dumps({"about": json.loads(bundle.read_text())["about"] | {"labelled": labelled}}))
    # Matplotlib would fail here if it read the name as a formula.
    run(workspace)
    return workspace.root / "reports"


def test_in_csv(reports):
    with (reports / "results.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.DictReader(file))[-1]["pad"] == f"'{NAME}"


def test_in_markdown(reports):
    text = (reports / "tables.md").read_text(encoding="utf-8")
    assert r"| =1+1\|\$\\x\$ \<img" in text
    assert " <img" not in text


def test_labelled_data_and_its_shortcuts(reports):
    text = (reports / "tables.md").read_text(encoding="utf-8")
    assert r"\</script\> | train | 1,200 | 30 | 2 | 0 |" in text
    for row in ("level | removed | 10.0 | 49.0", "duration | remains | 20.0 | 21.0", "bandwidth | none found"):
        assert row in text
    assert "chance): duration (21 %). A PAD" in " ".join(
        (reports / "main-table.txt").read_text(encoding="utf-8").split()
    )


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser(reports, tmp_path):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path}", "--dump-dom"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = ["chromium", *flags, (reports / "index.html").as_uri()]
    page = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    assert "<title>ganba report: speech, LA</title>" in page
    assert f'<th scope="col">{html.escape(NAME, quote=False)}</th>' in page
    assert f"the recordings in {html.escape(NAME, quote=False)}" in page
    assert "<script" not in page
