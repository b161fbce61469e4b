"""Lossy codecs at ordinary rates, for augmentation and audits."""

import io

import av
import numpy as np
from numpy.typing import NDArray

from ganba import SAMPLE_RATE
from ganba.audio.decode import decode
from ganba.audio.pcm import to_int16

# Container, encoder and bits a second, for mono speech at 16 kHz.
CODECS = {"mp3": ("mp3", "libmp3lame", 48_000), "aac": ("mp4", "aac", 48_000), "opus": ("ogg", "libopus", 32_000)}
# LAME's encoder delay and the decoder's. The header that should state them differs between FFmpeg versions, so the
# file goes without one. The other containers state theirs rightly.
_MP3_DELAY = 576 + 529


def through_codec(
    samples: NDArray[np.int16], codec: str, rate_factor: float = 1.0, hurry: bool = False
) -> NDArray[np.int16]:
    """Encode and decode [samples], keeping the length and the timing."""
    container_name, encoder, bit_rate = CODECS[codec]
    delay, options = (_MP3_DELAY, {"write_xing": "0"}) if codec == "mp3" else (0, {})
    file = io.BytesIO()
    with av.open(file, "w", format=container_name, container_options=options) as container:
        stream = container.add_stream(encoder, rate=SAMPLE_RATE, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = int(bit_rate * rate_factor)
        if hurry and codec == "opus":
            # At its own default it takes three times as long as the others, and training encodes thousands of clips.
            stream.codec_context.options = {"compression_level": "2"}
        frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, delay))[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    decoded = to_int16(decode(file.getvalue()))[delay : delay + len(samples)]
    return np.pad(decoded, (0, len(samples) - len(decoded)))


def through_any_codec(samples: NDArray[np.int16], rng: np.random.Generator) -> NDArray[np.int16]:
    """One of them at a rate near its usual one, for training."""
    return through_codec(samples, str(rng.choice(list(CODECS))), rng.uniform(0.6, 1.4), hurry=True)
