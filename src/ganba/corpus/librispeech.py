"""LibriSpeech dev-clean (Panayotov et al., 2015; CC BY 4.0) as a folder of speakers."""

import shutil
import tarfile
from pathlib import Path

from torchaudio.datasets import LIBRISPEECH

from ganba.errors import GanbaError

PART = "dev-clean"


def gather_librispeech(downloads: Path, folder: Path, clips: int) -> None:
    """Copy up to `clips` recordings of each speaker, spread over their chapters. The archive is kept in `downloads`."""
    downloads.mkdir(parents=True, exist_ok=True)
    unpacked = downloads / "LibriSpeech"
    # torchaudio would take a half-unpacked folder for a whole one.
    shutil.rmtree(unpacked, ignore_errors=True)
    try:
        LIBRISPEECH(downloads, PART, download=True)
    except (OSError, RuntimeError, tarfile.TarError) as error:
        raise GanbaError(
            f"LibriSpeech {PART} could not be downloaded ({error}). Put {PART}.tar.gz in {downloads}, "
            "or make the workspace with --corpus."
        ) from error
    lines = (unpacked / "SPEAKERS.TXT").read_text(encoding="utf-8").splitlines()
    genders = {cells[0].strip(): cells[1].strip().lower() for line in lines if len(cells := line.split("|")) > 1}
    table = ["speaker,gender"]
    for speaker in sorted((unpacked / PART).iterdir()):
        recordings = sorted(speaker.rglob("*.flac"))
        (folder / speaker.name).mkdir(parents=True)
        for recording in recordings[:: max(1, len(recordings) // clips)][:clips]:
            shutil.move(recording, folder / speaker.name)
        table.append(f"{speaker.name},{genders[speaker.name]}")
    (folder / "speakers.csv").write_text("\n".join(table) + "\n", encoding="utf-8")
    shutil.rmtree(unpacked)
