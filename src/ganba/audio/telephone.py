"""What a telephone network does to speech: its band, its codecs and its lost packets."""

import io
from functools import lru_cache
from typing import Any

import av
import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy import signal

from ganba import SAMPLE_RATE
from ganba.audio.bands import TELEPHONE_RATE
from ganba.audio.pcm import to_float32, to_int16

# With each one's share of calls. G.723.1 stands in for AMR, which is of its family and which PyAV cannot encode.
LINES = {"mu-law": 0.33, "a-law": 0.33, "gsm": 0.14, "opus-narrow": 0.14, "g723": 0.06}
_IN_LIBSNDFILE = {"mu-law": "ULAW", "a-law": "ALAW", "gsm": "GSM610"}
_IN_FFMPEG = {"opus-narrow": ("libopus", 12_000), "g723": ("g723_1", 6_300)}
PACKET_SAMPLES = TELEPHONE_RATE // 50
LOSSY_SHARE, MOST_LOSS, HANDSET_SHARE = 0.25, 0.05, 0.6
_LOW_PASS = signal.firwin(95, 3850, window=("kaiser", 8.0), fs=SAMPLE_RATE).astype(np.float32)
_HANDSET = signal.butter(4, (300, 3400), "bandpass", fs=TELEPHONE_RATE, output="sos")


def over_line(samples: NDArray[np.int16], codec: str, loss: float = 0.0, handset: bool = False) -> NDArray[np.int16]:
    """[samples] at 16 kHz, to as many. `loss` is the share of packets lost, and a `handset` passes 300 to 3,400 Hz."""
    narrow = signal.resample_poly(to_float32(samples), TELEPHONE_RATE, SAMPLE_RATE, window=_LOW_PASS)
    decoded = _round_trip(to_int16(signal.sosfilt(_HANDSET, narrow) if handset else narrow), codec)
    packets = np.pad(decoded, (0, -len(decoded) % PACKET_SAMPLES)).reshape(-1, PACKET_SAMPLES)
    rng = np.random.default_rng(len(samples))
    # Some receivers repeat the last packet, and others leave a gap.
    concealment = rng.choice([0.0, 0.7])
    for lost in np.flatnonzero(rng.random(len(packets)) < loss):
        packets[lost] = concealment * packets[lost - 1]
    wide = signal.resample_poly(packets.ravel(), SAMPLE_RATE, TELEPHONE_RATE, window=_LOW_PASS)[: len(samples)]
    return to_int16(np.pad(wide, (0, len(samples) - len(wide))))


def over_any_line(samples: NDArray[np.int16], rng: np.random.Generator, handset: bool = False) -> NDArray[np.int16]:
    codec = str(rng.choice(list(LINES), p=list(LINES.values())))
    loss = rng.uniform(0, MOST_LOSS) * (rng.random() < LOSSY_SHARE)
    return over_line(samples, codec, loss, rng.random() < HANDSET_SHARE or handset)


class Calls:
    """A store of clips as a caller's would arrive, each over a line of its own.

    Enrolment always has a handset's filter: the narrower the band that both sides share, the higher impostors score.
    """

    def __init__(self, clips: Any, is_enrolment: NDArray[np.bool_]) -> None:
        self.lengths = clips.lengths
        self._call = lru_cache(2_000)(
            lambda row: over_any_line(clips[row], np.random.default_rng(row), bool(is_enrolment[row]))
        )

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> NDArray[np.int16]:
        return self._call(int(row))


def _round_trip(samples: NDArray[np.int16], codec: str) -> NDArray[np.float32]:
    file = io.BytesIO()
    if codec in _IN_LIBSNDFILE:
        soundfile.write(file, samples, TELEPHONE_RATE, _IN_LIBSNDFILE[codec], format="WAV")
        return soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0]
    name, bit_rate = _IN_FFMPEG[codec]
    with av.open(file, "w", format="ogg" if name == "libopus" else "wav") as container:
        stream = container.add_stream(name, rate=TELEPHONE_RATE, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = bit_rate
        stream.codec_context.options = {"compression_level": "2"}
        frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, -len(samples) % 240))[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = TELEPHONE_RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    resampler = av.AudioResampler("flt", "mono", TELEPHONE_RATE)
    with av.open(io.BytesIO(file.getvalue()), "r") as coded:
        frames = [part for frame in [*coded.decode(audio=0), None] for part in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]).astype(np.float32)
