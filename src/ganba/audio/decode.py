"""The one way in for audio: any common format to mono 16 kHz float32."""

import io
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.pcm import to_float32, to_int16
from ganba.audio.truncation import falls_short, lacks_bytes, stated_seconds
from ganba.errors import InputError

MAX_SECONDS = 600.0
MIN_RATE = 8_000
MAX_RATE = 384_000

_OPEN_OPTIONS = {
    # Only containers that hold their own audio, and no protocol: a playlist has no way to name another source.
    "format_whitelist": "wav,flac,mp3,ogg,mov,matroska,aac,aiff,au,caf,nistsphere",
    "protocol_whitelist": "none",
}
# Before version 19, PyAV refuses a file whose tags are not UTF-8 without this option, which 19 removed.
_TAG_OPTIONS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_CUT_SHORT = "Copy or record it again"

_Samples = NDArray[Any]  # int16 if the source is 16-bit mono at 16 kHz, else float32.


class _UnusableError(Exception):
    """The cause and the fix, to which `decode` adds the name of the source."""


def decode(source: Path | bytes, max_seconds: float = MAX_SECONDS) -> NDArray[np.float32]:
    """The `[samples]` of a local file or of encoded bytes, as the mean of the channels at 16 kHz.

    The content decides the format, not the name. 16-bit mono audio at 16 kHz comes out exactly, divided by 32,768.
    """
    samples = _decode_source(source, max_seconds)
    return to_float32(samples) if samples.dtype == np.int16 else samples


def decode_int16(source: Path | bytes, max_seconds: float = MAX_SECONDS) -> NDArray[np.int16]:
    """`decode` rounded to 16 bits, without the detour through floats for audio that has 16 already."""
    samples = _decode_source(source, max_seconds)
    return samples if samples.dtype == np.int16 else to_int16(samples)


def _decode_source(source: Path | bytes, max_seconds: float) -> _Samples:
    name = "The audio" if isinstance(source, bytes) else source
    try:
        with _open(source) as file:
            return _decode_file(file, max_seconds)
    except _UnusableError as error:
        raise InputError(f"{name} {error}.") from error
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist. Give the path of a local audio file.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error


def _open(source: Path | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not stat.S_ISREG(source.stat().st_mode):  # Opening a pipe would block.
        raise _UnusableError("is a folder, a pipe or a device. Give the path of an audio file")
    file = io.FileIO(source)
    file.name = "audio"  # FFmpeg would let the extension sway its choice of format.
    return file


def _decode_file(file: BinaryIO, max_seconds: float) -> _Samples:
    if not file.read(1):
        raise _UnusableError(f"is empty. {_CUT_SHORT}")
    if lacks_bytes(file):
        raise _UnusableError(f"is truncated: it ends before its headers say. {_CUT_SHORT}")
    file.seek(0)
    try:
        container = av.open(file, "r", container_options=_OPEN_OPTIONS, **_TAG_OPTIONS)
    except (av.FFmpegError, OSError) as error:
        raise _UnusableError(
            "is not audio in a supported format, or is truncated. Give WAV, FLAC, MP3, Ogg, Opus, M4A or WebM"
        ) from error
    with container:
        try:
            waveform = _decode_container(container, max_seconds)
        except (av.FFmpegError, OSError) as error:
            raise _UnusableError(f"is truncated or damaged: decoding failed part-way. {_CUT_SHORT}") from error
    if waveform.dtype != np.int16 and not np.isfinite(waveform).all():
        raise _UnusableError("holds NaN or infinite samples. Export it again from its source")
    return waveform


def _decode_container(container: InputContainer, max_seconds: float) -> _Samples:
    stream = _audio_stream(container)
    too_long = f"is longer than the limit of {max_seconds:g} s. Cut it into shorter clips"
    stated = stated_seconds(container, stream)
    if stated is not None and falls_short(max_seconds, stated, stream):
        raise _UnusableError(too_long)
    pieces, samples = [], 0
    for frame in _resampled_frames(container, stream):
        samples += frame.samples
        if samples > max_seconds * SAMPLE_RATE:
            raise _UnusableError(too_long)
        pieces.append(_mono(frame))
    seconds = samples / SAMPLE_RATE
    if stated is not None and falls_short(seconds, stated, stream):
        raise _UnusableError(f"is truncated: it holds {seconds:.2f} s of the {stated:.2f} s it states. {_CUT_SHORT}")
    if not samples:
        raise _UnusableError(f"is empty: it holds no samples. {_CUT_SHORT}")
    return np.concatenate(pieces)


def _audio_stream(container: InputContainer) -> AudioStream:
    if not container.streams.audio:
        raise _UnusableError("has no audio track. Give a recording with sound")
    stream = container.streams.audio[0]
    if stream.codec_context is None or not stream.codec_context.sample_rate:
        raise _UnusableError("is truncated, or is not audio in a known codec. Convert it to WAV or FLAC")
    if not MIN_RATE <= (rate := stream.codec_context.sample_rate) <= MAX_RATE:
        raise _UnusableError(f"has a sample rate of {rate} Hz. Give audio at {MIN_RATE} to {MAX_RATE} Hz")
    stream.codec_context.thread_count = 1  # Starting threads costs more than decoding a clip.
    stream.codec_context.options = {"err_detect": "crccheck+explode"} if stream.codec_context.name == "flac" else {}
    return stream


def _resampled_frames(container: InputContainer, stream: AudioStream) -> Iterator[AudioFrame]:
    """Interleaved frames at 16 kHz: untouched where they are 16-bit mono already, else float32."""
    resampler, first = None, None
    for frame in _frames(container, stream):
        form = (frame.format.name, frame.layout.nb_channels, frame.sample_rate)
        first = first or form
        if form != first:
            raise _UnusableError("changes its sample rate or channels part-way. Convert it to WAV or FLAC")
        if form == ("s16", 1, SAMPLE_RATE):
            yield frame
        else:
            resampler = resampler or av.AudioResampler("flt", frame.layout, SAMPLE_RATE)
            yield from resampler.resample(frame)
    if resampler:
        yield from resampler.resample(None)


def _frames(container: InputContainer, stream: AudioStream) -> Iterator[AudioFrame]:
    failure = None
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError as error:
            if container.format.name != "mp3":
                raise
            failure = error  # Taggers leave padding after an MP3's last frame. It is damage only if audio follows.
            continue
        if failure and frames:
            raise failure
        yield from frames


def _mono(frame: AudioFrame) -> _Samples:
    plane: Any = frame.planes[0]  # PyAV's stubs omit that a plane is a buffer.
    if frame.format.name == "s16":
        return np.frombuffer(plane, np.int16, frame.samples).copy()  # A view would keep the frame alive.
    # FFmpeg's own downmix would add 3 dB to stereo, and drop the fourth channel of six.
    channels = frame.layout.nb_channels
    with np.errstate(invalid="ignore", over="ignore"):
        return np.frombuffer(plane, np.float32, frame.samples * channels).reshape(-1, channels).mean(axis=1)
