"""Tables, folders and protocols of labelled recordings. No audio is decoded here."""

from pathlib import Path

import pytest

from ganba.corpus.background import read_background
from ganba.corpus.labelled.reading import read_labelled
from ganba.corpus.speakers import read_speakers
from ganba.errors import InputError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def read(*paths):
    return {one.path.name: (one.is_bonafide, one.speaker, one.method, one.split) for one in read_labelled(paths)}


def read_text(folder, text):
    touch(folder, "clips/a.wav", "clips/b c.mp3")
    (folder / "list.csv").write_text(text.replace("FOLDER", str(folder)), encoding="utf-8", newline="")
    return read(folder / "list.csv")


@pytest.mark.parametrize(
    "text",
    [
        "path,label,speaker,method,split\nclips/a.wav,bonafide,Zoë,-,dev\nclips/b c.mp3,spoof,,vits,\n",
        "\ufeffOur clips\r\n\r\nSplit;File name;Class;Speaker ID;Attack\r\n"
        "Val;clips\\a.wav;Real;Zoë;\r\n;b c;FAKE;n/a;vits",
        "# file\tlabel\tspeaker\tmethod\tsplit\nFOLDER/clips/a.wav\tbona-fide\tZoe\u0308\t\tdev\n"
        "b c.mp3\tspoof\t?\tvits\t\n",
        "path,label,class,speaker,method,split\nclips/a.wav,1,real,Zoë,,dev\nclips/b c.mp3,0,fake,unknown,vits\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read_text(tmp_path, text) == {"a.wav": (True, "Zoë", "", "dev"), "b c.mp3": (False, "", "vits", "")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\nclips/a.wav,0\n", "line 2: unknown label '0', which means bona fide in some"),
        ("path,label\nclips/a.wav,real\nb c,\n", "line 3: unknown label ''"),
        ("path,label\nclips/a.wav,target\n", "unknown label 'target'"),
        ("path,label,truth\nclips/a.wav,real,fake\n", "'label' and 'truth' disagree"),
        ("path,label,label\nclips/a.wav,real,fake\n", "two columns are headed 'label'"),
        ("path,label,split\nclips/a.wav,real,fold1\n", "unknown split 'fold1'"),
        ("path,label\nclips/a.wav,real\nx.wav,fake\n~y.wav,fake\n", r"line 3: there is no file 'x.wav' \(2 missing"),
        ("path,label\nclips/a.wav,real\n,fake\n", "line 3: the path is empty"),
        ("path,label\nclips/a.wav,real\n./clips/../clips/a.wav,fake\n", "listed twice"),
        ("clips/a.wav,real,17\nb c,fake,18\n", "no header with the columns path and label"),
        ("path,is_fake\nclips/a.wav,1\n", "no header with the columns path and label"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


def test_two_columns_need_no_header(tmp_path):
    found = read_text(tmp_path, "clips/a.wav,real\nclips/b c.mp3,fake\n")
    assert found == {"a.wav": (True, "", "", ""), "b c.mp3": (False, "", "", "")}


def test_a_name_never_leads_out_of_a_folder(tmp_path):
    touch(tmp_path, "a.wav", "lists/keep")
    (tmp_path / "lists/t.csv").write_text("path,label\n../a.wav,real\n")
    assert [one.name for one in read_labelled([tmp_path / "lists/t.csv"])] == ["t.csv/a.wav"]


@pytest.mark.parametrize(
    "layout",
    [
        {"real/1.wav": (True, "", "", ""), "Fake/vits/2.wav": (False, "", "vits", "")},
        {"real/wavs/1.wav": (True, "", "", ""), "fake/wavs/2.wav": (False, "", "wavs", "")},
        {"ann/real/1.wav": (True, "ann", "", ""), "ann/spoof/vits/2.wav": (False, "ann", "vits", "")},
        {"ann/day/1.wav": (True, "ann", "", ""), "bob/fake/2.wav": (False, "bob", "", "")},
        {"training/real/1.wav": (True, "", "", "train"), "testing/fake/2.wav": (False, "", "", "eval")},
        {
            "real/ann/1.wav": (True, "ann", "", ""),
            "real/bob/2.wav": (True, "bob", "", ""),
            "fake/ann/3.wav": (False, "ann", "", ""),
            "fake/cy/vits/4.wav": (False, "cy", "vits", ""),
        },
        {
            "real/ann/1.wav": (True, "ann", "", ""),
            "real/bob/2.wav": (True, "bob", "", ""),
            "fake/vits/bob/3.wav": (False, "bob", "vits", ""),
        },
    ],
)
def test_folders_give_labels_speakers_methods_and_splits(tmp_path, layout):
    touch(tmp_path, *layout)
    assert read(tmp_path) == {Path(name).name: expected for name, expected in layout.items()}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["real/1.wav", "fake/2.wav", "unsorted/3.wav"], "1 audio file.* in neither"),
        (["fake/2.wav", "unsorted/3.wav"], "1 audio file.* in neither"),
        (["real/fake/1.wav"], "both real and fake"),
        (["ann/1.wav", "meta.csv"], "give that file itself"),
    ],
)
def test_a_clip_whose_folders_give_no_one_label_is_refused(tmp_path, names, message):
    touch(tmp_path, *names)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


@pytest.mark.parametrize("reader", [read_speakers, read_background])
@pytest.mark.parametrize("spoof", ["ann/fake/2.wav", "ann/day/Spoof/x/2.wav", "fakes/2.wav"])
def test_a_folder_of_speakers_with_spoofs_is_refused(tmp_path, reader, spoof):
    touch(tmp_path, "ann/1.wav", "bob/fakenham/fake.wav")
    assert reader(tmp_path)
    touch(tmp_path, spoof)
    with pytest.raises(InputError, match=r"holds spoofs.*--labelled"):
        reader(tmp_path)


def test_the_keys_of_2021_find_their_audio_as_it_unpacks(tmp_path):
    keys = tmp_path / "keys/LA/CM/trial_metadata.txt"
    touch(tmp_path, keys, *(f"ASVspoof2021_LA_eval/flac/LA_E_{number}.flac" for number in (1, 2, 3)))
    keys.write_text(
        "LA_0009 LA_E_1 alaw ita_tx A07 spoof notrim eval\n"
        "LA_0009 LA_E_2 none - bonafide bonafide notrim eval\n"
        "LA_0010 LA_E_3 none - A08 spoof only_speech hidden\n"
    )
    assert read(keys) == {"LA_E_1.flac": (False, "LA_0009", "A07", ""), "LA_E_2.flac": (True, "LA_0009", "", "")}
    (tmp_path / "ASVspoof2021_LA_eval/flac/LA_E_2.flac").unlink()
    with pytest.raises(InputError, match=r"1 of the 2 utterances .* have no audio, such as LA_E_2"):
        read(keys)


def test_the_dev_protocol_of_asvspoof_5_is_held_out_beside_its_train_protocol(tmp_path):
    train, dev = (tmp_path / "protocols" / f"ASVspoof5.{part}.tsv" for part in ("train", "dev.track_1"))
    touch(tmp_path, train, "flac_T/T_01.flac", "flac_D/D_01.flac")
    train.write_text("T_4850 T_01 F - - - AC3 A05 spoof -\n")
    dev.write_text("D_0062 D_01 M - - - - bonafide bonafide -\n")
    assert read(train, dev) == {"T_01.flac": (False, "T_4850", "A05", ""), "D_01.flac": (True, "D_0062", "", "dev")}
    assert read(dev) == {"D_01.flac": (True, "D_0062", "", "")}


def test_sources_of_one_name_are_told_apart(tmp_path):
    touch(tmp_path, "a/data/real/1.wav", "b/data/real/1.wav")
    assert [one.source for one in read_labelled([tmp_path / "a/data", tmp_path / "b/data"])] == ["a/data", "b/data"]
    with pytest.raises(InputError, match="given twice"):
        read_labelled([tmp_path / "a/data"] * 2)
