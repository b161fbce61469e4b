"""The description that a registered version carries."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ganba.corpus.labelled.summary import Summary
from ganba.markup import markdown_text
from ganba.runtime.manifest import Manifest

DOMAINS = {
    "synthetic": "synthesised talkers. **It is a demonstration, and not for real voices**",
    "librispeech": "read English speech (LibriSpeech) with simulated spoofs",
    "speakers": "this workspace's own recordings with simulated spoofs",
    "asvspoof2019": "ASVspoof 2019",
    "labelled": "this workspace's labelled recordings, with nothing simulated",
}
THREATS = {"LA": "vocoded and converted speech (LA)", "PA": "replay (PA)"}
CALIBRATED_KEY = "calibrated"
COLUMNS = {"dev": "Dev", "eval": "Eval", "dev_worst_case": "Dev, worst attack", "eval_worst_case": "Eval, worst attack"}


def _labelled_lines(summary: Summary) -> list[str]:
    """Escaped, since they hold the names of the user's files."""
    return ["- " + markdown_text(line) for line in (summary.sentence(), *summary.cautions())]


def _calibration_lines(record: Mapping[str, Any]) -> Iterator[str]:
    yield f"- Its thresholds were set on {record['on']}, from the bundle {record['from']}. They have not been audited."
    for band, rates in record["rates"].items():
        yield f"  - {band}: " + ", ".join(f"{name} {rate['value']:.1f} %" for name, rate in rates.items())


def model_card(manifest: Manifest, opening: Sequence[str] = ()) -> str:
    """Markdown. `opening` says where it stands against the gate."""
    about = manifest.about
    rates = [f"{name:22}" + "".join(f"{about[column][name]:20.1f}" for column in COLUMNS) for name in about["dev"]]
    domain = DOMAINS.get(about["source"], f"the corpus {about['source']}")
    if neural := about.get("neural_spoofs"):
        domain += f", and neural ones by {markdown_text(', '.join(neural))}"
    asv = f"{about.get('embedder', 'TDNN')} and {about['asv']}"
    masking = f"**Its gradients are masked, so its audit cannot be trusted.** {' '.join(about['masked'])}"
    return "\n".join(
        [
            f"{about['pad']} hardened by {about['defence']}, in tandem with {asv}.",
            "",
            *opening,
            *(_calibration_lines(about[CALIBRATED_KEY]) if CALIBRATED_KEY in about else []),
            f"- Bands served: {', '.join(manifest.served_bands)}.",
            f"- Domain: {THREATS[about['scenario']]}, on {domain}. Other audio is unmeasured.",
            *(_labelled_lines(Summary.of(about["labelled"])) if "labelled" in about else []),
            f"- Data hash {about['data_hash']}, commit {about['commit']}, ganba {about['ganba_version']}.",
            f"- Thresholds: PAD {manifest.pad_threshold:z.3f} (calibrated), ASV {manifest.asv_threshold:.3f}.",
            f"- ONNX differs from torch by at most {manifest.parity:.1e}. Voiceprints need ASV {manifest.asv_id}.",
            f"- Audit: {about['audit'].removeprefix('audit-')}. {masking if about['masked'] else ''}",
            *(f"- {warning}" for warning in about.get("warnings", [])),
            "",
            # MLflow draws Markdown tables without any spacing.
            "```",
            f"{'%':22}" + "".join(f"{title:>20}" for title in COLUMNS.values()),
            *rates,
            "```",
        ]
    )
