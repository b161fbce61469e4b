"""The quick commands and the Python examples of the docs, run as written."""

import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from ganba import InputError, System
from ganba.corpus.asvspoof import read_asvspoof
from tests import team_models

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# A server, the full audit, and what needs an earlier promotion, a server's log or more speakers.
ELSEWHERE = re.compile(r"ganba (ui|serve|drift|rollback|calibrate|promote$|audit --full)")


def commands(page):
    lines = re.findall(r"^(?: {4})?(ganba \w.*?)(?: +#.*)?$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [line for line in lines if not ELSEWHERE.match(line)]


@pytest.fixture(scope="module")
def accepted_pair(finished):
    """A clip to enrol, and another that then passes. The tiny system accepts few."""
    utterances = read_asvspoof(finished.root / "data/simulated", "LA").utterances
    system = System(finished.root / "export", threads=1)
    clips = [one.path for one in utterances if system.score(one.path).decision == "bonafide"]
    voiceprints = ((clip, system.enrol([clip] * 2)) for clip in clips)
    for (enrolled, voiceprint), tested in ((pair, clip) for pair in voiceprints for clip in clips):
        with suppress(InputError):
            if system.verify(voiceprint, tested).accepted:
                return enrolled, tested
    pytest.fail("The tiny system accepts nobody.")


@pytest.fixture
def furnished(workspace, accepted_pair):
    """A workspace with the files that the docs name. The content decides a format, so every one can hold FLAC."""
    root, simulated = workspace.root, workspace.root / "data/simulated"
    enrolled, tested = accepted_pair
    names = ("call.wav", "call.webm", "other.m4a", "extra.wav", "alice-1.wav", "alice-2.wav", "calls/a.wav")
    for name in (*names, "recordings/b.wav", "clones/fake/c.wav"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(enrolled if name.startswith("alice") else tested, root / name)
    links = {
        "talkers": "data/sources/talkers",
        "others": "data/sources/background",
        "theirs.onnx": "export/pad.onnx",
        "audio": simulated / "ASVspoof2019_LA_eval/flac",
        "protocol.txt": next(simulated.rglob("*.cm.eval.trl.txt")),
        "scores.txt": "results/seed-0/unattacked/lcnn_plda.cm.txt",
        "asv.txt": "results/seed-0/unattacked/lcnn_plda.asv.txt",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    (root / "calls.csv").write_text("path,label\ncall.wav,bonafide\n")
    (root / "my_model.py").write_text("import ganba\nload = lambda: ganba.load_pad('export')\n")
    (root / "my_models.py").write_text("from layers import FixedDetector as detector, RecurrentSpeaker as speaker\n")
    shutil.copyfile(team_models.__file__, root / "layers.py")
    return workspace


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_quick_commands_run(furnished, page):
    for line in commands(page):
        done = furnished.run("sh", "-c", line)
        assert done.stdout and "Traceback" not in done.stderr, line


def test_the_python_examples_of_deployment_run(furnished):
    library, graphs = re.findall(r"```python\n(.*?)```", (ROOT / "docs/deployment.md").read_text("utf-8"), re.DOTALL)
    samples = "from ganba.audio.decode import decode; call = decode(open('call.wav', 'rb').read()); enrolment = [call]"
    script = f"{library}\n{samples}\n{graphs}\nprint(accepted.tolist())"
    assert furnished.run(sys.executable, "-c", script).stdout == "[True]\n"


def test_the_python_example_of_attacks_runs_and_is_short(furnished):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/attacks.md").read_text("utf-8"), re.DOTALL)
    lines = [line.split() for line in furnished.run(sys.executable, "-c", example).stdout.splitlines()]
    assert len(example.splitlines()) < 10 and len(lines) == 3
    for name, before, after in lines:
        assert float(after) > float(before)
        assert System(furnished.root / "export").score(furnished.root / f"attacked/{name}.flac").score == pytest.approx(
            float(after)
        )


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):]+)\)", page.read_text("utf-8"))]
    assert len(links) > 20
    for page, link in links:
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.is_file(), f"{page.name}: {link}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], link
