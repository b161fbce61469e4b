import io

import av
import numpy as np
import pytest
import soundfile


class Recorder:
    """Makes files of one rising tone, in which any shift or loss of time shows."""

    @staticmethod
    def sweep(seconds=2.0, rate=16000):
        time = np.arange(round(rate * seconds)) / rate
        return (0.3 * np.sin(2 * np.pi * (200 + 300 * time) * time)).astype(np.float32)

    def saved(self, kind, seconds=2.0, rate=16000, channels=1, **options):
        file = io.BytesIO()
        soundfile.write(file, np.tile(self.sweep(seconds, rate)[:, None], channels), rate, format=kind, **options)
        return file.getvalue()

    def muxed(self, kind, codec, seconds=2.0, rate=16000, lost=(0, 0), **options):
        """The packets that start in the `lost` span of seconds are left out."""
        file = io.BytesIO()
        with av.open(file, "w", kind, options=options) as container:
            packets = self.packets(container.add_stream(codec, rate, layout="mono"), self.sweep(seconds, rate))
            container.mux([one for one in packets if not lost[0] <= (one.pts or 0) * one.time_base < lost[1]])
        return file.getvalue()

    @staticmethod
    def packets(stream, waveform):
        packets = []
        for start in range(0, len(waveform), 320):
            frame = av.AudioFrame.from_ndarray(waveform[None, start : start + 320], "flt", "mono")
            frame.sample_rate, frame.pts = stream.codec_context.sample_rate, start
            packets += stream.encode(frame)
        return packets + stream.encode(None)


@pytest.fixture(scope="session")
def recorder():
    return Recorder()
