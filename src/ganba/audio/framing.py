"""Whether a file's bytes agree with its own framing. FFmpeg plays what it finds of one that does not, and is silent."""

import io
from dataclasses import dataclass
from typing import BinaryIO, Literal

from ganba.audio.mp3 import id3_size
from ganba.audio.unusable import CUT_SHORT, UnusableError

_TRUNCATED = f"is truncated: it ends before its headers say. {CUT_SHORT}"

# Some writers count the header into the size.
_HEADER_SLACK = 44
# Room for an ID3v1 tag or a few stray bytes after the last chunk.
_TRAILER_SLACK = 256
_OGG_HEADER = 27
_LONGEST_OGG_PAGE = _OGG_HEADER + 255 + 255 * 255
_MOST_CHUNKS = 100_000


@dataclass(frozen=True)
class _Chunked:
    """A format made of chunks, each a four-letter name, a size and a body."""

    name: str
    first_chunk: int
    audio_chunk: bytes
    byte_order: Literal["little", "big"]
    size_bytes: int = 4
    pads_to_even: bool = True


_WAV = _Chunked("WAV", 12, b"data", "little")
_CHUNKED = {
    b"RIFF": _WAV,
    b"RF64": _WAV,
    b"BW64": _WAV,
    b"FORM": _Chunked("AIFF", 12, b"SSND", "big"),
    b"caff": _Chunked("CAF", 8, b"data", "big", size_bytes=8, pads_to_even=False),
}


def check_framing(file: BinaryIO) -> None:
    """Refuse a file of which FFmpeg would give only a part, or noise."""
    size = file.seek(0, io.SEEK_END)
    head = _read(file, 0, 36)
    if not head:
        raise UnusableError(f"is empty. {CUT_SHORT}")
    if head.startswith(b"RIFX"):
        raise UnusableError("is a big-endian WAV (RIFX), which is not supported. Convert it to ordinary WAV or FLAC")
    if form := _CHUNKED.get(head[:4]):
        _check_chunks(file, size, form, head)
    elif head.startswith(b"OggS"):
        _check_last_ogg_page(file, size)
    elif head[4:8] == b"ftyp":
        _check_one_movie(file, size)


def _check_chunks(file: BinaryIO, size: int, form: _Chunked, head: bytes) -> None:
    header, position = 4 + form.size_bytes, form.first_chunk
    for _ in range(_MOST_CHUNKS):
        name, length = _chunk_at(file, position, form)
        if name == form.audio_chunk:
            break
        position += header + length + length % 2 * form.pads_to_even
        if position >= size:
            return  # FFmpeg will say that this is not audio.
    else:
        return
    if head[12:16] == b"ds64":
        length = int.from_bytes(head[28:36], "little")
    elif not length or length >= 0x7F << 8 * (form.size_bytes - 1):
        return  # Writers to a pipe cannot know the size, and put zero or a number near the largest in its place.
    end = position + header + length
    if end > size + _HEADER_SLACK:
        raise UnusableError(_TRUNCATED)
    # Not every writer adds the byte that pads an odd length.
    if stray := min(_stray_bytes(file, start, size, form) for start in {end, end + length % 2}):
        raise UnusableError(
            f"has a stale length in its {form.name} header, which leaves out the last {stray:,} bytes: a recorder was "
            "interrupted, or files were joined. Repair the header, or import the file into an editor as raw audio"
        )


def _stray_bytes(file: BinaryIO, position: int, size: int, form: _Chunked) -> int:
    """How much of what follows the audio is neither metadata nor padding."""
    for _ in range(_MOST_CHUNKS):
        if size - position <= _TRAILER_SLACK:
            return 0
        name, length = _chunk_at(file, position, form)
        if name.startswith(b"ID3") and name[3] < 5:
            end = position + id3_size(_read(file, position, 10))
        elif name.isascii() and name.decode().isprintable() and name not in (*_CHUNKED, form.audio_chunk):
            end = position + 4 + form.size_bytes + length + length % 2 * form.pads_to_even
        else:
            break
        if end > size + 1:
            break
        position = end
    file.seek(position)
    is_padding = not any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 16), b""))
    return 0 if is_padding else size - position


def _chunk_at(file: BinaryIO, position: int, form: _Chunked) -> tuple[bytes, int]:
    header = _read(file, position, 4 + form.size_bytes)
    return header[:4], int.from_bytes(header[4:], form.byte_order)


def _check_last_ogg_page(file: BinaryIO, size: int) -> None:
    tail = _read(file, max(0, size - _LONGEST_OGG_PAGE), _LONGEST_OGG_PAGE)
    page = b"".join(tail.rpartition(b"OggS\0")[1:])
    body = _OGG_HEADER + sum(page[_OGG_HEADER - 1 : _OGG_HEADER])
    if len(page) < body + sum(page[_OGG_HEADER:body]):
        raise UnusableError(_TRUNCATED)


def _check_one_movie(file: BinaryIO, size: int) -> None:
    position, movies = 0, 0
    for _ in range(_MOST_CHUNKS):
        box = _read(file, position, 16)
        length = int.from_bytes(box[8:] if box.startswith(b"\0\0\0\1") else box[:4], "big")
        movies += box[4:8] == b"moov"
        position += length
        if length < 8 or position >= size:
            break
    if movies > 1:
        raise UnusableError("is several MP4 files joined byte by byte. Give them apart, or join them with an editor")


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)
