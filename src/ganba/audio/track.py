"""One audio track of an open container, as mono samples at 16 kHz."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.channels import Mixer
from ganba.audio.unusable import UnusableError

MIN_RATE = 8_000
MAX_RATE = 384_000

Samples = NDArray[Any]  # int16 if the source is 16-bit mono at 16 kHz, else float32.

_CODEC_OPTIONS = {
    "flac": {"err_detect": "crccheck+explode"},
    # ALAC's last packet has its true length already, and FFmpeg would cut a CAF file's padding off it again.
    "alac": {"flags2": "+skip_manual"},
}
# In a pause AMR sends frames of up to this size, with no speech, and FFmpeg has no decoder for them.
_AMR_PAUSE_BYTES = 6
_JITTER_SECONDS = 0.05
# Channels are mixed in blocks of this many values, to bound the memory that many channels take.
_BLOCK_VALUES = 1 << 21


class Track:
    """The default track. Iterating decodes it.

    `end` is then the timestamp at which it stopped, and `filled` the silence that stood in for gaps, in seconds.
    """

    def __init__(self, container: InputContainer, channel: int | None = None) -> None:
        if not container.streams.audio:
            raise UnusableError("has no audio track. Give a recording with sound")
        stream = container.streams.best("audio")
        if not isinstance(stream, AudioStream) or stream.codec_context is None:
            raise UnusableError("is truncated, or is not audio in a known codec. Convert it to WAV or FLAC")
        _check_rate(stream.codec_context.sample_rate)
        stream.codec_context.thread_count = 1  # Starting threads costs more than decoding a clip.
        stream.codec_context.options = dict(_CODEC_OPTIONS.get(stream.codec_context.name, {}))
        self.container, self.stream, self.end, self._mixer = container, stream, 0.0, Mixer(channel)
        self.filled = 0.0

    def __iter__(self) -> Iterator[Samples]:
        # Joined files need not share a rate or a number of channels.
        for (sample_format, channels, rate), frames in groupby(self._frames(), _form):
            _check_rate(rate)
            self._mixer.check(channels)
            if (sample_format, channels, rate) == ("s16", 1, SAMPLE_RATE):
                yield from (_values(frame, np.int16, 1) for frame in frames)
            else:
                yield from _mixed(_resampled(frames), channels, self._mixer)

    def _frames(self) -> Iterator[AudioFrame]:
        is_mp3, is_amr = self.container.format.name == "mp3", self.stream.codec_context.name.startswith("amr")
        failure, last = None, None
        for packet in self.container.demux(self.stream):
            if is_amr and 0 < packet.size <= _AMR_PAUSE_BYTES:
                self.end = float(((packet.pts or 0) + (packet.duration or 0)) * packet.time_base)
                continue
            try:
                frames = self.stream.decode(packet)
            except av.InvalidDataError as error:
                if not is_mp3:
                    raise
                # Taggers leave padding after an MP3's last frame. It is damage only if audio follows.
                failure = failure if bytes(packet).startswith(b"APETAGEX") else error
                continue
            if failure and frames:
                raise failure
            for frame in frames:
                yield from self._silence_between(last, frame)
                yield (last := frame)
        if last is not None:
            self.end = max(self.end, (last.time or 0) + last.samples / last.sample_rate)

    def _silence_between(self, last: AudioFrame | None, frame: AudioFrame) -> Iterator[AudioFrame]:
        """A line that sends nothing in pauses leaves gaps. Without them, times along the call would run early."""
        if last is None or last.time is None or frame.time is None or not frame.samples:
            return
        gap, seconds = frame.time - last.time - last.samples / last.sample_rate, frame.samples / frame.sample_rate
        if gap > _JITTER_SECONDS:
            silence = AudioFrame.from_ndarray(np.zeros_like(frame.to_ndarray()), frame.format.name, frame.layout.name)
            silence.sample_rate = frame.sample_rate
            for _ in range(round(gap / seconds)):
                self.filled += seconds
                yield silence


def _check_rate(rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise UnusableError(f"has a sample rate of {rate} Hz. Give audio at {MIN_RATE} to {MAX_RATE} Hz")


def _form(frame: AudioFrame) -> tuple[str, int, int]:
    return frame.format.name, frame.layout.nb_channels, frame.sample_rate


def _resampled(frames: Iterable[AudioFrame]) -> Iterator[AudioFrame]:
    """Interleaved float32 frames at 16 kHz."""
    resampler = av.AudioResampler("flt", rate=SAMPLE_RATE)
    for frame in frames:
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _mixed(frames: Iterable[AudioFrame], channels: int, mixer: Mixer) -> Iterator[NDArray[np.float32]]:
    block, size = [], 0
    for frame in frames:
        block.append(_values(frame, np.float32, channels))
        size += len(block[-1])
        if size >= _BLOCK_VALUES:
            yield mixer.mono(np.concatenate(block), channels)
            block, size = [], 0
    if size:
        yield mixer.mono(np.concatenate(block), channels)


def _values(frame: AudioFrame, dtype: type[np.generic], channels: int) -> Samples:
    plane: Any = frame.planes[0]  # PyAV's stubs omit that a plane is a buffer.
    return np.frombuffer(plane, dtype, frame.samples * channels).copy()  # A view would keep the frame alive.
