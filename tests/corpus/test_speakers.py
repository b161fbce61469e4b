import unicodedata

import pytest

from ganba.corpus.speakers import Speaker, read_speakers
from ganba.errors import InputError

ZOE = unicodedata.normalize("NFD", "Zoë Ann")


@pytest.fixture
def folder(tmp_path):
    for name in [f"{ZOE}/day 1/b.WAV", f"{ZOE}/a.flac", f"{ZOE}/a.txt", "007/c.opus", "README", ".git/x.wav"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def test_one_speaker_per_sub_folder_with_audio(folder, caplog):
    (folder / "notes").mkdir()
    assert read_speakers(folder) == [
        Speaker("007", "", (folder / "007/c.opus",)),
        Speaker(ZOE, "", (folder / ZOE / "a.flac", folder / ZOE / "day 1/b.WAV")),
    ]
    assert "notes" in caplog.text


@pytest.mark.parametrize(
    ("text", "genders"),
    [
        ("speaker,gender\n007,m\nZoë Ann,f\n", ["m", "f"]),
        ('\ufeff"Gender";"Speaker";"Age"\r\n"Female";"Zoë Ann";30\r\n;;\r\n M ;007;\r\n', ["m", "f"]),
        ("Our talkers\t\nspeaker_id\tsex\n007\tmale\nZoë Ann\tF\nleft out\tm", ["m", "f"]),
        ("speaker,gender\n007,m\n", ["m", ""]),
        ("speaker,gender\n007,\nZoë Ann\n", ["", ""]),
    ],
)
def test_genders_as_spreadsheets_save_them(folder, text, genders):
    (folder / "speakers.csv").write_bytes(text.encode())
    assert [speaker.gender for speaker in read_speakers(folder)] == genders


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("speaker,gender\n007,x\n", "line 2: unknown gender 'x'"),
        ("speaker,gender\n007,m\n007,f\n", "line 3: '007' has another gender"),
        ("speaker,gender\nZoë Ann,f\n7,m\n", "line 3: there is no speaker '7', while '007'"),
        ("speaker,gender\nAnn,Zoë,f\n", "line 2: there are more cells"),
        ("007,m\n", "no header"),
    ],
)
def test_doubtful_genders_are_refused(folder, text, cause):
    (folder / "speakers.csv").write_bytes(text.encode())
    with pytest.raises(InputError, match=cause):
        read_speakers(folder)


def test_wrong_folders_are_refused(folder):
    with pytest.raises(InputError, match=r"of no speaker, such as c\.opus"):
        read_speakers(folder / "007")
    with pytest.raises(InputError, match=r"Cannot list the folder .*absent"):
        read_speakers(folder / "absent")
    (folder / "papers/2019").mkdir(parents=True)
    with pytest.raises(InputError, match="per speaker, and found 2019/"):
        read_speakers(folder / "papers")


def test_real_talkers(real_data):
    speakers = read_speakers(real_data / "speech/talkers")
    assert (len(speakers), sum(len(speaker.clips) for speaker in speakers)) == (56, 1442)
    assert {speaker.gender for speaker in speakers} == {"f", "m"}
