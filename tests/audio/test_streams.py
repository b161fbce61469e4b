"""Whole recordings as calls, phones and editors leave them."""

import io

import av
import numpy as np
import pytest
import soundfile

from ganba.audio.decode import decode
from ganba.errors import InputError

TIMESTAMPED = [("webm", "libopus"), ("matroska", "pcm_s16le"), ("matroska", "flac"), ("matroska", "aac")]


def id3(body):
    return b"ID3\4\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


def through_wav(channels):
    file = io.BytesIO()
    soundfile.write(file, np.stack(channels, axis=1), 16000, "FLOAT", format="WAV")
    return decode(file.getvalue())


@pytest.mark.parametrize(("kind", "codec"), [*TIMESTAMPED, ("ipod", "aac"), ("ogg", "flac")])
def test_lost_packets_leave_the_rest_whole(recorder, kind, codec):
    data = recorder.muxed(kind, codec, lost=(0.5, 1.1))
    waveform = decode(data)
    assert len(waveform) / 16000 == pytest.approx(2, abs=0.08) and not waveform[10_500:15_500].any()
    np.testing.assert_allclose(waveform[1000:6000], recorder.sweep()[1000:6000], atol=0.05)
    # The sweep ends near 1,400 Hz.
    assert np.abs(np.fft.rfft(waveform[-2000:-400], 16000)).argmax() == pytest.approx(1355, abs=50)
    with pytest.raises(InputError, match="is truncated"):
        decode(data[: len(data) * 3 // 4])


def test_packets_lost_from_the_last_page_of_an_ogg_file(recorder):
    assert len(decode(recorder.muxed("ogg", "libopus", lost=(1.2, 1.9)))) / 16000 == pytest.approx(2, abs=0.04)


@pytest.mark.parametrize(("kind", "codec"), [*TIMESTAMPED, ("ogg", "flac")])
def test_overwritten_bytes_are_not_taken_for_lost_packets(recorder, kind, codec):
    short_blocks = {"page_duration": "200000"} if kind == "ogg" else {"cluster_time_limit": "200"}
    data = recorder.muxed(kind, codec, seconds=4, **short_blocks)
    third = len(data) // 3
    with pytest.raises(InputError, match="damaged"):
        decode(data[:third] + bytes(third) + data[2 * third :])


@pytest.mark.parametrize("live", "01")
@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_f32le", "pcm_s24le", "flac"])
def test_lossless_matroska_is_whole_at_any_length(recorder, codec, live):
    random = np.random.default_rng(0)
    for rate in (8000, 16000, 44100, 48000):
        seconds = random.uniform(0.5, 2)
        waveform = decode(recorder.muxed("matroska", codec, seconds, rate, live=live))
        assert len(waveform) == pytest.approx(seconds * 16000, abs=2)
        np.testing.assert_allclose(waveform[100:7900], recorder.sweep()[100:7900], atol=1e-3)


@pytest.mark.parametrize("default", range(3))
@pytest.mark.parametrize("kind", ["mp4", "matroska"])
def test_the_default_track_is_read(recorder, kind, default):
    file = io.BytesIO()
    with av.open(file, "w", kind) as container:
        streams = [container.add_stream("aac", 16000, layout="mono") for _ in range(3)]
        streams[default].disposition = av.stream.Disposition.default
        for number, stream in enumerate(streams):
            container.mux(recorder.packets(stream, recorder.sweep(1) / 2**number))
    assert decode(file.getvalue())[2000:14000].std() == pytest.approx(0.3 / 2**0.5 / 2**default, rel=0.05)


@pytest.mark.parametrize(
    "tag", [id3(bytes(30)), id3(np.random.default_rng(0).bytes(60_000)) + id3(b"x")], ids=["short", "cover art"]
)
@pytest.mark.parametrize("ending", [b"", b"TAG" + bytes(124) + b"\xff"], ids=["bare", "ID3v1"])
def test_joined_mp3_files_are_their_parts_end_to_end(recorder, tag, ending):
    parts = [recorder.saved("MP3", *form) for form in [(1, 16000, 1), (0.5, 44100, 2), (1.5, 16000, 1)]]
    joined = b"".join(tag + part + ending for part in parts)
    np.testing.assert_array_equal(decode(joined), np.concatenate([decode(part) for part in parts]))
    assert len(decode(joined)) == 48000
    with pytest.raises(InputError, match="is truncated"):
        decode(joined[: -len(parts[-1]) // 2])
    with pytest.raises(InputError, match="longer than the limit"):
        decode(joined, max_seconds=2.5)


@pytest.mark.parametrize("between", [b"", b"TAG" + bytes(125), b"APETAGEX" + bytes(24) + b"gain=3 " * 30])
@pytest.mark.parametrize("form", [(16000, 1), (44100, 2)])
def test_joined_mp3_files_without_opening_tags(recorder, between, form):
    waveform = decode(recorder.saved("MP3", 1) + between + recorder.saved("MP3", 2, *form))
    assert len(waveform) / 16000 == pytest.approx(3.1, abs=0.1)
    assert np.abs(np.fft.rfft(waveform[-4000:-2400], 16000)).argmax() == pytest.approx(1230, abs=100)


@pytest.mark.parametrize("pause", [b"", b"\x7c" * 40], ids=["continuous", "with a pause"])
@pytest.mark.parametrize(("magic", "sizes"), [(b"#!AMR\n", {0: 12, 7: 31}), (b"#!AMR-WB\n", {0: 17, 2: 32})])
def test_raw_amr_gives_twenty_milliseconds_a_frame(magic, sizes, pause):
    random = np.random.default_rng(0)
    # The rate changes, so a duration guessed from the first frames would be wrong.
    runs = [b"".join(bytes([mode << 3 | 4]) + random.bytes(size) for _ in range(50)) for mode, size in sizes.items()]
    waveform = decode(magic + pause.join(runs))
    assert len(waveform) == (100 + len(pause)) * 320
    assert waveform.std() > 0


def test_raw_gsm_is_read(recorder):
    soundfile.write(file := io.BytesIO(), recorder.sweep()[::2], 8000, "GSM610", format="RAW")
    assert np.corrcoef(decode(file.getvalue())[:32_000], recorder.sweep())[0, 1] > 0.9


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.8), (0.2, -1), (1, 1, -1, -1), (1, -1, 0)])
def test_channels_in_opposite_phase_do_not_cancel(recorder, gains):
    noise = np.random.default_rng(0).normal(0, 1e-4, (len(gains), 32000))
    waveform = through_wav(list(np.outer(gains, recorder.sweep()) + noise))
    np.testing.assert_allclose(waveform, np.abs(gains).mean() * recorder.sweep(), atol=1e-3)


def test_two_sides_of_a_call_and_opposite_offsets_are_just_averaged(recorder):
    sweep = recorder.sweep()
    for left, right in [(sweep, -sweep[::-1]), (sweep / 9 + 0.5, sweep / 9 - 0.5), (sweep, 0 * sweep)]:
        np.testing.assert_allclose(through_wav([left, right]), (left + right) / 2, atol=1e-6)
