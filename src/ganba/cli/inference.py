"""`ganba score`, `enrol` and `verify`: audio files in, decisions out."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ganba.errors import InputError

if TYPE_CHECKING:
    from ganba.runtime.answers import Judgement
    from ganba.runtime.system import System


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


AudioArgument = Annotated[list[Path], typer.Argument(help="Audio files, or folders to search for them.")]
ModelOption = Annotated[
    str | None,
    typer.Option(help="A bundle folder, or an address such as models:/ganba-pad@production. [default: export]"),
]
DeviceOption = Annotated[Device, typer.Option(case_sensitive=False, help="auto uses CUDA where onnxruntime has it.")]
ChannelOption = Annotated[
    str | None, typer.Option(metavar="left|right|NUMBER", help="The customer's side of a call. Numbers count from 1.")
]
SegmentsOption = Annotated[bool, typer.Option("--segments", help="Also give the PAD's scores along the recording.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def score(
    audio: AudioArgument,
    model: ModelOption = None,
    channel: ChannelOption = None,
    segments: SegmentsOption = False,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Say whether each recording is bona fide or a spoof. The score is a log-likelihood ratio."""
    from ganba.progress import track
    from ganba.runtime.recording import CLIP_SECONDS

    system = _open_system(model, device)
    entries = [entry for path in audio for entry in _expand(path)]
    results = system.score_each((path for path, problem in entries if problem is None), channel, segments)
    failed = False
    for path, problem in track(entries, "score", len(entries)):
        result = problem or next(results)
        if isinstance(result, InputError):
            failed = True
            if as_json:
                print(json.dumps({"file": str(path), "error": str(result)}))
            else:
                print(f"Error: {result}", file=sys.stderr)
        elif as_json:
            print(json.dumps({"file": str(path), **result.to_fields()}))
        else:
            print(f"{result.decision:<8} {result.score:8.2f}  {typer.format_filename(path)}")
            if result.seconds > CLIP_SECONDS:
                print(f"{'':19}{_extent(result)}")
            _print_segments(result)
    if failed:
        raise typer.Exit(InputError.exit_status)


def enrol(
    audio: AudioArgument,
    out: Annotated[Path, typer.Option(metavar="VOICEPRINT", help="The file to write.")],
    model: ModelOption = None,
    channel: ChannelOption = None,
    device: DeviceOption = Device.AUTO,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a file that is already there.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a voiceprint from bona fide recordings of one speaker."""
    from ganba.audio.files import find_audio

    system = _open_system(model, device)
    voiceprint = system.enrol(find_audio(audio), channel)
    voiceprint.save(out, overwrite)
    if as_json:
        made = {"voiceprint": str(out), "clips": voiceprint.clips, "asv_id": voiceprint.asv_id}
        print(json.dumps(made | {"model": system.manifest.id}))
    else:
        print(f"Wrote {typer.format_filename(out)} from {voiceprint.clips} recording{'s' * (voiceprint.clips > 1)}")


def verify(
    voiceprint: Annotated[Path, typer.Argument(help="A file that `ganba enrol` wrote.")],
    audio: Annotated[Path, typer.Argument(help="The recording to check.")],
    model: ModelOption = None,
    channel: ChannelOption = None,
    segments: SegmentsOption = False,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Check that a recording is the enrolled speaker, and bona fide. Exit status 0 accepts and 1 rejects."""
    from ganba.runtime.voiceprint import Voiceprint

    try:
        system = _open_system(model, device)
        result = system.verify(Voiceprint.load(voiceprint), audio, channel, segments)
    except InputError as error:
        if as_json:
            print(json.dumps({"accepted": False, "error": str(error)}))
        raise
    if as_json:
        print(json.dumps(result.to_fields()))
    else:
        print("accepted" if result.accepted else f"rejected by the {str(result.rejected_by).upper()}")
        print(f"PAD {result.pad_score:8.2f}  (threshold {system.manifest.pad_threshold:.2f})")
        print(f"ASV {result.asv_score:8.2f}  (threshold {system.manifest.asv_threshold:.2f})")
        print(_extent(result))
        _print_segments(result)
    if not result.accepted:
        raise typer.Exit(1)


def _extent(result: "Judgement") -> str:
    return f"Judged {result.speech_seconds:.1f} s of speech in {result.seconds:.1f} s, in the {result.band} band"


def _print_segments(result: "Judgement") -> None:
    for segment in result.segments or ():
        mark = "" if segment.score >= result.pad_threshold else "  spoof"
        print(f"{'':8} {segment.score:8.2f}  {segment.start:7.1f} to {segment.end:7.1f} s{mark}")


def _open_system(model: str | None, device: Device) -> "System":
    from ganba.runtime.system import System
    from ganba.tracking.addresses import locate_bundle

    system = System(locate_bundle(model), device.value)
    if system.manifest.is_demo:
        print("Warning: this demo model was trained on synthetic talkers. It is not for real voices.", file=sys.stderr)
    return system


def _expand(path: Path) -> list[tuple[Path, InputError | None]]:
    """The files that an argument stands for. A folder without audio must not stop the other arguments."""
    from ganba.audio.files import find_audio

    try:
        return [(file, None) for file in find_audio([path])]
    except InputError as error:
        return [(path, error)]
