"""The figures as files, and the one self-contained page."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ganba.report.blocks import Picture, Section, blocks_of
from ganba.report.evidence import Evidence

DOTS_PER_INCH = 130


def _base64(content: bytes) -> str:
    return b64encode(content).decode("ascii")


def write_page(evidence: Evidence, sections: Sequence[Section], folder: Path) -> None:
    (folder / "figures").mkdir()
    images = {}
    for block in blocks_of(sections):
        if isinstance(block, Picture):
            path = folder / "figures" / f"{block.name}.png"
            block.figure.savefig(path, dpi=DOTS_PER_INCH)
            images[block.name] = _base64(path.read_bytes())
    environment = Environment(
        loader=PackageLoader("ganba.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = environment.get_template("page.html").render(
        params=evidence.params, shipped=evidence.shipped, sections=sections, images=images, base64=_base64
    )
    (folder / "index.html").write_text(page, encoding="utf-8")
