"""Whether a track holds what its container states. FFmpeg plays what there is of one without complaint."""

import re

from av.audio.stream import AudioStream
from av.container import InputContainer

MATROSKA = "matroska,webm"

# The stated length of a lossy stream may include the encoder's delay and padding.
_PADDING_SECONDS = 0.05
_PADDING_SAMPLES = 3072
# More than the header of an Ogg page or of a Matroska cluster.
_FRAMING_BYTES = 300


def stated_seconds(container: InputContainer, stream: AudioStream) -> float | None:
    """The duration in the header, or None where there is only FFmpeg's guess from the bit rate, or nothing."""
    kind = container.format.name
    # An MP3 has a start time only if its encoder wrote the header that also holds the length.
    if kind in ("aac", "amr") or (kind == "mp3" and not stream.start_time):
        return None
    # Matroska gives the time at which a track ends as a tag.
    if kind == MATROSKA and (end := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", ""))):
        return 3600 * int(end[1]) + 60 * int(end[2]) + float(end[3]) - start_seconds(stream)
    if stream.duration and stream.time_base:
        # Matroska has no such field, so this is a guess. An Ogg stream that was joined late counts from zero.
        late = start_seconds(stream) if kind == "ogg" else 0
        return None if kind == MATROSKA else float(stream.duration * stream.time_base) - late
    if container.duration and len(container.streams) == 1:
        return (container.duration - max(container.start_time or 0, 0)) / 1e6
    return None


def start_seconds(stream: AudioStream) -> float:
    return float(max(stream.start_time or 0, 0) * (stream.time_base or 0))


def falls_short(decoded: float, stated: float, stream: AudioStream) -> bool:
    """Whether fewer seconds were decoded than the header promised."""
    lossless = stream.codec_context.name.startswith(("flac", "pcm_"))
    slack = 0.002 if lossless else _PADDING_SECONDS + _PADDING_SAMPLES / stream.codec_context.sample_rate
    return decoded < stated - slack


def has_only_gaps(container: InputContainer) -> bool:
    """Whether time that is missing inside a file was never recorded. Damage instead leaves bytes in no packet."""
    if container.format.name not in (MATROSKA, "ogg"):
        # MP4 lists every packet, so its damage fails to decode. The other formats have no timestamps.
        return container.format.name.startswith("mov")
    covered = None
    for packet in container.demux():
        if packet.pos is not None:
            if covered is not None and packet.pos - covered > _FRAMING_BYTES:
                return False
            covered = max(covered or 0, packet.pos)
        if covered is not None:
            covered += packet.size
    return True
