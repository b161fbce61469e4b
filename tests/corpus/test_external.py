import pytest

from ganba.corpus.corpus import Corpus
from ganba.corpus.external import read_external
from ganba.corpus.ingest import ingest
from ganba.errors import InputError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "audio/deep").mkdir(parents=True)
    for name in ("a.1.WAV", "deep/b.mp3", "deep/c.flac", "deep/c.wav"):
        (tmp_path / "audio" / name).touch()
    return tmp_path / "audio"


def read(folder, text):
    (folder.parent / "protocol.csv").write_text(text)
    return read_external(folder.parent / "protocol.csv", folder)


def test_names_find_their_files_at_any_depth(folder):
    listing = read(folder, "file,label\na.1,bonafide\nb.mp3,spoof\ndeep/c.wav,spoof\n")
    assert [(u.path.relative_to(folder).as_posix(), u.attack, u.split) for u in listing.utterances] == [
        ("a.1.WAV", "-", "eval"),
        ("deep/b.mp3", "unknown", "eval"),
        ("deep/c.wav", "unknown", "eval"),
    ]


def test_ambiguous_and_absent_audio_is_refused(folder):
    with pytest.raises(InputError, match=r"c could be .*c\.flac or .*c\.wav"):
        read(folder, "c spoof\n")
    with pytest.raises(InputError, match=r"such as z, and found a\.1\.WAV, deep/"):
        read(folder, "z spoof\n")
    with pytest.raises(InputError, match=r"z\.wav is missing\.\n.*b\.mp3 is empty"):
        ingest(read(folder, "b bonafide\nz spoof\n"), folder.parent / "out")


@pytest.mark.parametrize("protocol", ["LA.cm.txt", "PA.cm.txt"])
def test_the_asvspoof_sample(real_data, tmp_path, protocol):
    sample = real_data / "asvspoof2019/sample"
    ingest(read_external(sample / protocol, sample), tmp_path)
    corpus = Corpus(tmp_path)
    columns = (corpus.speakers, corpus.names, corpus.environments, corpus.attacks)
    lines = (sample / protocol).read_text().splitlines()
    assert [[column[row] for column in columns] for row in corpus.rows("eval")] == [line.split()[:4] for line in lines]


def test_only_the_eval_subset_of_2021_keys_is_listed_unless_asked(folder, caplog):
    protocol = folder.parent / "keys.txt"
    protocol.write_text("S1 b alaw ita_tx A07 spoof notrim progress\nS2 a.1 none - - bonafide notrim eval\n")
    for subset, speakers in [(None, ["S2"]), ("Progress", ["S1"]), ("all", ["S1", "S2"])]:
        assert [one.speaker for one in read_external(protocol, folder, subset).utterances] == speakers
    assert [("left out 1" in text, "pooled" in text) for text in caplog.messages] == [(True, False), (False, True)]
    with pytest.raises(InputError, match="Its subsets: eval, progress"):
        read_external(protocol, folder, "dev")
