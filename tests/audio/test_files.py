import pytest

from ganba.audio.decode import decode
from ganba.audio.files import find_audio
from ganba.errors import InputError


def test_folders_expand_in_order_and_files_pass_as_given(tmp_path):
    audio = ["a/deep/z.opus", "a/é 1.WAV", "b.Flac"]
    for name in [*audio, "notes.txt", "._b.flac", ".cache/c.wav", "__MACOSX/d.wav", "Thumbs.db"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = find_audio([tmp_path / "notes.txt", tmp_path, tmp_path / "absent"])
    assert found == [tmp_path / name for name in ["notes.txt", *audio, "absent"]]


def test_links_are_followed_but_not_in_circles(tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk/a.wav").touch()
    (tmp_path / "corpus/linked").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/back").symlink_to(tmp_path / "corpus")
    assert find_audio([tmp_path / "corpus"]) == [tmp_path / "corpus/linked/a.wav"]


def test_a_folder_without_audio_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no audio"):
        find_audio([tmp_path])


@pytest.mark.parametrize(("name", "kind"), [("a.MOV", "mov"), ("a.mkv", "matroska"), ("a.3gp", "3gp")])
def test_recordings_of_phones_and_cameras_are_found_and_read(tmp_path, recorder, caplog, name, kind):
    (tmp_path / name).write_bytes(recorder.muxed(kind, "aac"))
    assert [len(decode(path)) for path in find_audio([tmp_path])] == [32000]
    assert caplog.text == ""


def test_what_is_skipped_is_counted_and_named(tmp_path, caplog):
    (tmp_path / "deep").mkdir()
    for name in ["a.wav", "deep/call.wma", ".take.wav", "bare", ".DS_Store", *(f"{n:02}.txt" for n in range(25))]:
        (tmp_path / name).touch()
    assert find_audio([tmp_path]) == [tmp_path / "a.wav"]
    for words in ["Skipped 28 file(s)", "deep/call.wma", ".take.wav", "bare", "19.txt and 5 more .txt"]:
        assert words in caplog.text
