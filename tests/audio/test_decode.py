import io
import os
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from ganba.audio.decode import decode
from ganba.errors import InputError

ENCODINGS = {
    "mp3": ("mp3", "libmp3lame", {}),
    "mp3 without a length": ("mp3", "libmp3lame", {"write_xing": "0"}),
    "opus": ("ogg", "libopus", {}),
    "m4a": ("ipod", "aac", {}),
    "m4a with its index first": ("ipod", "aac", {"movflags": "faststart"}),
    "aac": ("adts", "aac", {}),
    "webm": ("webm", "libopus", {}),
    "live webm": ("webm", "libopus", {"live": "1"}),
    "flac": ("flac", "flac", {}),
    "wav": ("wav", "pcm_s16le", {}),
}


def chord(rate, seconds=1.0):
    time = np.arange(round(rate * seconds)) / rate
    return 0.3 * np.sin(2 * np.pi * 440 * time) + 0.2 * np.sin(2 * np.pi * 1230 * time)


def saved(waveform, rate=16000, kind="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, waveform, rate, subtype, format=kind)
    return file.getvalue()


def encoded(folder, encoding, rate=48000, seconds=2.0):
    kind, codec, options = ENCODINGS[encoding]
    path = folder / "encoded"
    with av.open(str(path), "w", kind, options=options) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(chord(rate, seconds).astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path.read_bytes()


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "AIFF", "AU", "CAF", "NIST", "RF64"])
def test_every_16_bit_value_is_exact(kind):
    samples = np.random.default_rng(0).permutation(np.arange(-32768, 32768)).astype(np.int16)
    waveform = decode(saved(samples, kind=kind, subtype="PCM_16"))
    assert waveform.dtype == np.float32
    np.testing.assert_array_equal(waveform * 32768, samples)


@pytest.mark.parametrize(
    ("subtype", "error"),
    [("PCM_U8", 0.01), ("PCM_24", 1e-6), ("PCM_32", 1e-6), ("FLOAT", 1e-6), ("DOUBLE", 1e-6), ("ULAW", 0.02)],
)
def test_bit_depths(subtype, error):
    np.testing.assert_allclose(decode(saved(chord(16000), subtype=subtype)), chord(16000), atol=error)


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 96000])
def test_resampling_keeps_the_signal_in_place(rate):
    waveform = decode(saved(chord(rate), rate, "FLAC"))
    assert len(waveform) == 16000
    np.testing.assert_allclose(waveform[100:-100], chord(16000)[100:-100], atol=1e-3)


def test_resampling_does_not_alias():
    tone = 0.5 * np.sin(2 * np.pi * 12000 * np.arange(48000) / 48000)
    assert np.abs(decode(saved(tone, 48000))[100:-100]).max() < 1e-3


@pytest.mark.parametrize("kind", ["WAV", "WAVEX"])
@pytest.mark.parametrize("channels", [2, 3, 6, 8, 11, 32, 64])
def test_channels_are_averaged(channels, kind):
    samples = np.random.default_rng(channels).integers(-20000, 20000, (8000, channels), np.int16)
    np.testing.assert_allclose(decode(saved(samples, kind=kind)), samples.mean(axis=1) / 32768, atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_compressed_formats_keep_pitch_level_and_length(tmp_path, encoding, rate):
    waveform = decode(encoded(tmp_path, encoding, rate))
    assert 2.0 - 0.01 <= len(waveform) / 16000 <= 2.0 + 2400 / rate
    amplitudes = np.abs(np.fft.rfft(waveform[8000:24000])) / 8000
    np.testing.assert_allclose(amplitudes[[440, 1230]], [0.3, 0.2], rtol=0.15)


@pytest.mark.parametrize("kind", ["OGG", "MP3"])
def test_another_encoders_stereo(kind):
    waveform = decode(saved(np.stack([chord(44100)] * 2, axis=1), 44100, kind))
    np.testing.assert_allclose(waveform[500:15500], chord(16000)[500:15500], atol=0.05)


@pytest.mark.parametrize("name", ["a b é.WAV", "none", "lies.mp3", "list.m3u8", "raw.ul", "concat:x|y", "%03d.png"])
def test_the_name_does_not_matter(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).write_bytes(saved(chord(16000)))
    np.testing.assert_allclose(decode(Path(name)), chord(16000), atol=1e-4)


def test_a_wav_written_to_a_pipe_is_whole():
    data = bytearray(saved(chord(16000)))
    data[4:8] = data[40:44] = b"\xff" * 4
    assert len(decode(bytes(data))) == 16000


@pytest.mark.parametrize("share", [0.02, 0.5, 0.85])
@pytest.mark.parametrize("encoding", ["wav", "flac", "mp3", "opus", "m4a", "m4a with its index first", "webm"])
def test_truncated_files_are_refused(tmp_path, encoding, share):
    data = encoded(tmp_path, encoding)
    with pytest.raises(InputError, match="is truncated"):
        decode(data[: int(share * len(data))])


@pytest.mark.parametrize("kind", ["AIFF", "RF64"])
def test_truncated_relatives_of_wav_are_refused(kind):
    with pytest.raises(InputError, match="is truncated"):
        decode(saved(chord(16000), kind=kind)[:20000])


def test_padding_after_an_mp3_is_harmless_but_a_hole_in_it_is_not(tmp_path):
    data = encoded(tmp_path, "mp3")
    np.testing.assert_array_equal(decode(data + bytes(500)), decode(data))
    with pytest.raises(InputError, match="truncated"):
        decode(data[:4000] + b"x" * 4000 + data[8000:])


def test_a_flipped_bit_in_flac_is_noticed():
    data = bytearray(saved(np.random.default_rng(0).uniform(-1, 1, 16000), kind="FLAC"))
    data[len(data) // 2] ^= 1
    with pytest.raises(InputError, match=r"damaged|truncated"):
        decode(bytes(data))


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_samples_that_are_not_numbers_are_refused(value, rate):
    waveform = chord(rate)
    waveform[5000] = value
    with pytest.raises(InputError, match="NaN or infinite"):
        decode(saved(waveform, rate, subtype="FLOAT"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (saved(np.zeros(0)), "is empty"),
        (b"speaker,gender\n" * 100, "is not audio"),
        (np.random.default_rng(0).bytes(50_000), "is not audio"),
        (saved(chord(4000), 4000), "4000 Hz"),
    ],
    ids=["no bytes", "no samples", "text", "noise", "low rate"],
)
def test_the_message_names_the_file_and_the_cause(tmp_path, data, cause):
    (tmp_path / "clip.mp3").write_bytes(data)
    with pytest.raises(InputError, match=rf"clip\.mp3 .*{cause}"):
        decode(tmp_path / "clip.mp3")


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_playlists_are_not_followed(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    Path("real.wav").write_bytes(saved(chord(16000)))
    Path("list.m3u8").write_text(playlist)
    with pytest.raises(InputError, match="is not audio"):
        decode(Path("list.m3u8"))


def test_only_local_regular_files_are_opened(tmp_path):
    (tmp_path / "real.wav").write_bytes(saved(chord(16000)))
    with pytest.raises(InputError, match="does not exist"):
        decode(Path(f"file:{tmp_path}/real.wav"))
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(InputError, match="a folder, a pipe"):
            decode(path)


@pytest.mark.parametrize("encoding", ["wav", "live webm", "mp3 without a length"])
def test_the_limit_holds_with_or_without_a_stated_length(tmp_path, encoding):
    with pytest.raises(InputError, match=r"longer than the limit of 1\.5 s"):
        decode(encoded(tmp_path, encoding), max_seconds=1.5)


def test_a_clip_at_the_limit_passes():
    assert len(decode(saved(chord(44100), 44100), max_seconds=1)) == 16000


@pytest.mark.parametrize("encoding", ["wav", "flac", "mp3", "opus", "m4a with its index first", "webm"])
def test_damaged_headers_give_audio_or_an_input_error(tmp_path, encoding):
    data = np.frombuffer(encoded(tmp_path, encoding, 16000, 0.3), np.uint8)
    rng = np.random.default_rng(0)
    for _ in range(40):
        damaged = data.copy()
        damaged[rng.integers(0, rng.choice([48, 800]), 3)] = rng.integers(0, 256, 3)
        try:
            assert np.isfinite(decode(damaged.tobytes())).all()
        except InputError as error:
            assert str(error).startswith("The audio ")


def test_the_whole_asvspoof_sample(real_data):
    paths = sorted((real_data / "asvspoof2019/sample/flac").iterdir())
    assert len(paths) == 243
    for path in paths:
        waveform, header = decode(path), soundfile.info(path)
        assert abs(len(waveform) - header.duration * 16000) <= 1
        if header.samplerate == 16000 and path.name.startswith("LA"):  # libsndfile fails on many PA files.
            np.testing.assert_array_equal(waveform, soundfile.read(path, dtype="float32")[0])


def test_the_decoder_imports_nothing_heavy():
    code = "import sys, ganba.audio.decode; print({'torch', 'scipy', 'soundfile', 'librosa'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_tags_that_are_not_utf_8_change_nothing():
    file = io.BytesIO()
    soundfile.write(file, np.full(1600, 0.25), 16000, format="WAV")
    plain, title = file.getvalue(), b"INFOINAM\x06\0\0\0caf\xe9\xff\0"
    body = plain[8:36] + b"LIST" + len(title).to_bytes(4, "little") + title + plain[36:]
    assert decode(b"RIFF" + len(body).to_bytes(4, "little") + body).tolist() == [0.25] * 1600
