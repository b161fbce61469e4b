"""Signs that a file was cut short. FFmpeg plays what there is of one without complaint."""

import io
import re
from typing import BinaryIO

from av.audio.stream import AudioStream
from av.container import InputContainer

# Writers to a pipe cannot know the size, and put a number near 2³¹ or 2³² in its place.
_UNKNOWN_RIFF_SIZE = 0x7FFF_0000
# Some writers count the header into the size.
_RIFF_HEADER = 44
_OGG_HEADER = 27
_LONGEST_OGG_PAGE = _OGG_HEADER + 255 + 255 * 255
# The stated length of a lossy stream may include the encoder's delay and padding.
_PADDING_SECONDS = 0.05
_PADDING_SAMPLES = 3072


def lacks_bytes(file: BinaryIO) -> bool:
    """Whether a WAV or Ogg file ends before its framing says. FFmpeg takes their duration from what is left."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(8)
    if head.startswith(b"RIFF"):
        return size + _RIFF_HEADER < int.from_bytes(head[4:], "little") < _UNKNOWN_RIFF_SIZE
    if head.startswith(b"OggS"):
        file.seek(max(0, size - _LONGEST_OGG_PAGE))
        page = b"".join(file.read().rpartition(b"OggS\0")[1:])
        if len(page) < _OGG_HEADER:
            return True
        body = _OGG_HEADER + page[_OGG_HEADER - 1]
        return len(page) < body + sum(page[_OGG_HEADER:body])
    return False


def stated_seconds(container: InputContainer, stream: AudioStream) -> float | None:
    """The duration in the header, or None where there is only FFmpeg's guess from the bit rate, or nothing."""
    kind = container.format.name
    # An MP3 has a start time only if its encoder wrote the header that also holds the length.
    if kind == "aac" or (kind == "mp3" and not stream.start_time):
        return None
    if stream.duration and stream.time_base:
        # An Ogg stream that was joined late counts its duration from zero.
        late = max(stream.start_time or 0, 0) if kind == "ogg" else 0
        return float((stream.duration - late) * stream.time_base)
    # Matroska gives the time at which a track ends as a tag.
    if end := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
        start = max(stream.start_time or 0, 0) * (stream.time_base or 0)
        return 3600 * int(end[1]) + 60 * int(end[2]) + float(end[3]) - float(start)
    if container.duration and len(container.streams) == 1:
        return (container.duration - max(container.start_time or 0, 0)) / 1e6
    return None


def falls_short(decoded: float, stated: float, stream: AudioStream) -> bool:
    """Whether fewer seconds were decoded than the header promised."""
    lossless = stream.codec_context.name.startswith(("flac", "pcm_"))
    slack = 0.002 if lossless else _PADDING_SECONDS + _PADDING_SAMPLES / stream.codec_context.sample_rate
    return decoded < stated - slack
