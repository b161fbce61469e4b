"""The one way in for audio: any common format to mono 16 kHz float32."""

import io
import stat
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.channels import Channel, channel_number
from ganba.audio.framing import check_framing
from ganba.audio.mp3 import between_tags, outgrows_header
from ganba.audio.pcm import to_float32, to_int16
from ganba.audio.track import Samples, Track
from ganba.audio.truncation import falls_short, has_only_gaps, start_seconds, stated_seconds
from ganba.audio.unusable import CUT_SHORT, OverLimitError, UnusableError
from ganba.errors import InputError, TooLongError

MAX_SECONDS = 600.0

_OPEN_OPTIONS = {
    # Only containers that hold their own audio, and no protocol: a playlist has no way to name another source.
    "format_whitelist": "wav,flac,mp3,ogg,mov,matroska,aac,aiff,au,caf,nistsphere,amr,gsm",
    "protocol_whitelist": "none",
}


def decode(source: Path | bytes, max_seconds: float = MAX_SECONDS, channel: Channel = None) -> NDArray[np.float32]:
    """The `[samples]` of a local file or of encoded bytes, as its default track in mono at 16 kHz.

    The content decides the format, not the name. 16-bit mono audio at 16 kHz comes out exactly, divided by 32,768.
    """
    return as_floats(joined(list(decode_pieces(source, max_seconds, channel))))


def decode_int16(source: Path | bytes, max_seconds: float = MAX_SECONDS) -> NDArray[np.int16]:
    """`decode` rounded to 16 bits, without the detour through floats for audio that has 16 already."""
    samples = joined(list(decode_pieces(source, max_seconds)))
    return samples if samples.dtype == np.int16 else to_int16(samples)


def recorded_rate(path: Path) -> int:
    """The sample rate of a file that `decode` accepts."""
    with _open(path) as file, _open_container(file) as container:
        return Track(container).stream.codec_context.sample_rate


def as_floats(samples: Samples) -> NDArray[np.float32]:
    return to_float32(samples) if samples.dtype == np.int16 else samples


def joined(pieces: list[Samples]) -> Samples:
    return np.concatenate(pieces if len({piece.dtype for piece in pieces}) == 1 else list(map(as_floats, pieces)))


def decode_pieces(source: Path | bytes, max_seconds: float, channel: Channel = None) -> Generator[Samples]:
    """A little at a time. Damage may show only after the last piece, so act on none until they have all come."""
    name = "The audio" if isinstance(source, bytes) else source
    try:
        with _open(source) as file:
            yield from _decode_file(file, max_seconds, channel_number(channel))
    except OverLimitError as error:
        raise TooLongError(f"{name} {error}.") from error
    except UnusableError as error:
        raise InputError(f"{name} {error}.") from error
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist. Give the path of a local audio file.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error


def _open(source: Path | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not stat.S_ISREG(source.stat().st_mode):  # Opening a pipe would block.
        raise UnusableError("is a folder, a pipe or a device. Give the path of an audio file")
    file = io.FileIO(source)
    file.name = "audio"  # FFmpeg would let the extension sway its choice of format.
    return file


def _decode_file(file: BinaryIO, max_seconds: float, channel: int | None) -> Iterator[Samples]:
    check_framing(file)
    too_long, samples = f"is longer than the limit of {max_seconds:g} s. Cut it into shorter clips", 0
    try:
        with closing(_tracks(file, channel)) as tracks:
            for track, part, stated in tracks:
                if stated is not None and falls_short(max_seconds, stated, track.stream):
                    raise OverLimitError(too_long)
                earlier = samples
                for piece in track:
                    samples += len(piece)
                    if samples > max_seconds * SAMPLE_RATE:
                        raise OverLimitError(too_long)
                    if piece.dtype != np.int16 and not np.isfinite(piece).all():
                        raise UnusableError("holds NaN or infinite samples. Export it again from its source")
                    yield piece
                if stated is not None:
                    _check_whole(track, part, (samples - earlier) / SAMPLE_RATE - track.filled, stated)
    except (av.FFmpegError, OSError) as error:
        raise UnusableError(f"is truncated or damaged: decoding failed part-way. {CUT_SHORT}") from error
    if not samples:
        raise UnusableError(f"is empty: it holds no samples. {CUT_SHORT}")


def _open_container(file: BinaryIO, kind: str | None = None) -> InputContainer:
    file.seek(0)
    try:
        return av.open(file, "r", kind, container_options=_OPEN_OPTIONS)
    except (av.FFmpegError, OSError) as error:
        raise UnusableError(
            "is not audio in a supported format, or is truncated. Give WAV, FLAC, MP3, Ogg, Opus, M4A or WebM"
        ) from error


def _tracks(file: BinaryIO, channel: int | None) -> Generator[tuple[Track, BinaryIO, float | None]]:
    """The default track with its file and stated length; or those of each MP3 file that this one was joined from."""
    with _open_container(file) as container:
        parts = between_tags(_whole(file)) if container.format.name == "mp3" else []
        if len(parts) <= 1:
            track = Track(container, channel)
            yield track, file, None if any(map(outgrows_header, parts)) else stated_seconds(container, track.stream)
            return
    for part in parts:
        with io.BytesIO(part) as own, _open_container(own, "mp3") as container:
            track = Track(container, channel)
            yield track, own, None if outgrows_header(part) else stated_seconds(container, track.stream)


def _whole(file: BinaryIO) -> bytes:
    """All the bytes of a file that FFmpeg is part-way through."""
    place = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(place)
    return data


def _check_whole(track: Track, file: BinaryIO, seconds: float, stated: float) -> None:
    if not falls_short(seconds, stated, track.stream):
        return
    holds = f"it holds {seconds:.3f} s of the {stated:.3f} s it states. {CUT_SHORT}"
    # Ogg's duration is that of its last page, so it is never cut short of it.
    spanned = stated if track.container.format.name == "ogg" else track.end - start_seconds(track.stream)
    if falls_short(spanned, stated, track.stream):
        raise UnusableError(f"is truncated: {holds}")
    with _open_container(file) as again:
        if not has_only_gaps(again):
            raise UnusableError(f"is damaged or truncated: {holds}")
