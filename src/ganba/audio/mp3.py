"""MP3 files that were joined byte by byte. FFmpeg takes the later ones' ID3v2 tags for damaged audio."""

import re

# A chance match in compressed audio comes once in 2⁴⁶ bytes.
_HEADER = re.compile(rb"ID3[\x02-\x04]\0[%s][\0-\x7f]{4}" % re.escape(bytes(range(0, 256, 16))))
# The length header in the first frame: flags that promise both counts, then the frames and the bytes.
_LENGTH = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_LENGTH_WITHIN = 64
_HAS_FOOTER = 0x10
_ID3V1_SIZE = 128
_FRAME_START = b"\xff"


def id3_size(header: bytes) -> int:
    """The bytes that a tag takes, from its first ten."""
    body = sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:10])))
    return body + (20 if header[5] & _HAS_FOOTER else 10)


def between_tags(data: bytes) -> list[bytes]:
    """The stretches of audio between tags: one for each of several files that were joined."""
    stretches, start = [], 0
    while tag := _HEADER.search(data, start):
        stretches.append(data[start : tag.start()])
        start = tag.start() + id3_size(tag[0])
    unpadded = (stretch.lstrip(b"\0") for stretch in (*stretches, data[start:]))
    return [stretch for stretch in unpadded if len(stretch) > _ID3V1_SIZE and _FRAME_START in stretch]


def outgrows_header(stretch: bytes) -> bool:
    """Whether so much follows the stated bytes that FFmpeg sets the header aside, and guesses the duration."""
    length = _LENGTH.search(stretch, 0, _LENGTH_WITHIN)
    return length is not None and len(stretch) > int.from_bytes(length[1], "big") * 1.05
