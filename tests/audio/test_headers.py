"""Files whose headers disagree with their bytes, and files that only seem to."""

import numpy as np
import pytest

from ganba.audio.decode import decode
from ganba.errors import InputError

CHUNKED = [("WAV", "PCM_16"), ("WAV", "PCM_U8"), ("WAV", "FLOAT"), ("WAVEX", "PCM_24"), ("RF64", "PCM_16")]
CHUNKED += [("AIFF", "PCM_16"), ("AIFF", "ULAW"), ("CAF", "PCM_16"), ("CAF", "FLOAT")]


def chunk(name, body):
    return name + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_big_endian_wav_is_refused_by_name_and_its_relatives_are_read(recorder, subtype):
    with pytest.raises(InputError, match=r"big-endian WAV \(RIFX\)"):
        decode(recorder.saved("WAV", subtype=subtype, endian="BIG"))
    for kind, endian in [("AU", "BIG"), ("CAF", "BIG"), ("CAF", "LITTLE"), ("AIFF", "FILE")]:
        waveform = decode(recorder.saved(kind, subtype=subtype, endian=endian))
        np.testing.assert_allclose(waveform, recorder.sweep(), atol=1e-4)


@pytest.mark.parametrize(("kind", "subtype"), [*CHUNKED, ("AU", "PCM_16"), ("NIST", "PCM_16")])
def test_a_stale_length_never_gives_part_of_the_audio(recorder, kind, subtype):
    whole = recorder.saved(kind, subtype=subtype)
    # An AU file that states no samples is not recognised at all.
    for samples in [2 if kind == "AU" else 0, *np.random.default_rng(0).integers(1, 15000, 12) * 2]:
        flushed = recorder.saved(kind, samples / 16000, subtype=subtype)
        try:
            assert len(decode(flushed + whole[len(flushed) :])) == 32000
        except InputError as error:
            assert "stale length" in str(error)


def test_a_stale_data_size_under_a_true_riff_size_is_refused(recorder):
    data = bytearray(recorder.saved("WAV"))
    data[40:44] = (32000).to_bytes(4, "little")
    with pytest.raises(InputError, match="stale length in its WAV header, which leaves out the last 32,000 bytes"):
        decode(bytes(data))


@pytest.mark.parametrize(
    "trailer",
    [
        chunk(b"LIST", b"INFO" + chunk(b"ICMT", b"a note " * 99)) + chunk(b"id3 ", b"x" * 3001),
        b"ID3\3\0\0\0\0\x10\0" + b"x" * 2048 + b"TAG" + b"x" * 125,
        bytes(5000),
    ],
    ids=["chunks", "tags", "padding"],
)
@pytest.mark.parametrize("samples", [16000, 16001])
def test_what_follows_a_whole_wav_is_not_audio(recorder, trailer, samples):
    data = recorder.saved("WAV", samples / 16000, subtype="PCM_U8")
    for body in (data, data[: 44 + samples]):  # With the byte that pads an odd length, and without.
        np.testing.assert_array_equal(decode(body + trailer), decode(data))


@pytest.mark.parametrize(("kind", "subtype"), [*CHUNKED, ("CAF", "ALAC_16"), ("AU", "PCM_16"), ("NIST", "PCM_16")])
def test_a_cut_anywhere_is_noticed(recorder, kind, subtype):
    data = recorder.saved(kind, subtype=subtype)
    assert len(decode(data)) == 32000
    for size in np.random.default_rng(0).integers(len(data) // 4, len(data) - 100, 10):
        with pytest.raises(InputError, match="is truncated"):
            decode(data[:size])


def test_a_caf_file_written_as_a_stream_is_whole(recorder):
    data = recorder.saved("CAF")
    size = data.index(b"data") + 4
    assert len(decode(data[:size] + b"\xff" * 8 + data[size + 8 :])) == 32000


def test_joined_files_of_which_ffmpeg_reads_only_the_first_are_refused(recorder):
    for data in [*map(recorder.saved, ["WAV", "AIFF", "CAF"]), recorder.muxed("ipod", "aac")]:
        with pytest.raises(InputError, match="joined"):
            decode(data + data)
