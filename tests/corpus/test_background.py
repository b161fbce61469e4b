import pytest

from ganba.corpus.background import VOXCELEB_TEST_SPEAKERS, read_background
from ganba.corpus.listing import Enrolment, Trial, check_listing
from ganba.errors import InputError

CLIPS = ["id10001/v/1.wav", "id10002/v/1.wav", "id10270/v/1.wav", "id10270/w/1.wav"]


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def splits(listing):
    return {utterance.name: utterance.split for utterance in listing.utterances}


@pytest.mark.parametrize(("dev", "test", "given"), [("wav", "wav", ""), ("wav", "wav", "wav"), ("a/wav", "b/wav", "")])
def test_voxceleb_test_speakers_never_train(tmp_path, dev, test, given):
    touch(tmp_path / dev, CLIPS[:2])
    touch(tmp_path / test, CLIPS[2:])
    assert splits(read_background(tmp_path / given)) == dict(zip(CLIPS, ["train"] * 2 + ["eval"] * 2, strict=True))

    (tmp_path / "veri_test.txt").write_text(f"1 {CLIPS[2]} {CLIPS[3]}\n0 {CLIPS[2]} {CLIPS[1]}\n")
    listing = read_background(tmp_path / given)
    assert list(splits(listing).values()) == ["train", "eval", "eval", "eval"]
    assert listing.enrolment == (Enrolment(CLIPS[2], "id10270", "eval", (CLIPS[2],)),)
    assert listing.trials == (
        Trial(CLIPS[2], CLIPS[3], "eval", "target"),
        Trial(CLIPS[2], CLIPS[1], "eval", "nontarget"),
    )


def test_any_folder_of_speakers_is_all_train(tmp_path):
    names = ["ann/wav/1.wav", "bob/1.flac", "bob/1.wav"]
    touch(tmp_path, names)
    assert splits(read_background(tmp_path)) == dict.fromkeys(names, "train")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"yes {CLIPS[2]} {CLIPS[3]}", "line 1: unknown label 'yes'"),
        (f"0 {CLIPS[2]} {CLIPS[3]}", "line 1: the label 0 contradicts"),
        (f"1 {CLIPS[2]}", "line 1: expected 3 columns"),
        (f"1 {CLIPS[2]} id10270/x/9.wav", r"1 missing clip.*\n  id10270/x/9\.wav"),
    ],
)
def test_bad_trial_lists_are_refused(tmp_path, line, cause):
    touch(tmp_path / "wav", CLIPS)
    (tmp_path / "veri_test.txt").write_text(line)
    with pytest.raises(InputError, match=cause):
        read_background(tmp_path)


def test_the_official_trial_list(real_data, tmp_path):
    (tmp_path / "veri_test.txt").symlink_to(real_data / "voxceleb1/veri_test.txt")
    names = {word for word in (tmp_path / "veri_test.txt").read_text().split() if "/" in word}
    touch(tmp_path / "wav", names)
    listing = read_background(tmp_path)
    check_listing(listing)
    assert (len(listing.trials), sum(trial.key == "target" for trial in listing.trials)) == (37720, 18860)
    assert {utterance.speaker for utterance in listing.utterances} == VOXCELEB_TEST_SPEAKERS


@pytest.mark.parametrize("given", ["", "wav"])
def test_the_cleaned_list_is_read_and_preferred(tmp_path, given):
    touch(tmp_path / "wav", CLIPS)
    (tmp_path / "veri_test2.txt").write_text(f"0 {CLIPS[2]} {CLIPS[1]}\n")
    expected = (Trial(CLIPS[2], CLIPS[1], "eval", "nontarget"),)
    assert read_background(tmp_path / given).trials == expected
    (tmp_path / "veri_test.txt").write_text(f"1 {CLIPS[2]} {CLIPS[3]}\n")
    assert read_background(tmp_path / given).trials == expected


def test_files_that_are_not_used_are_named(tmp_path, caplog):
    touch(tmp_path, ["ann/1.wav", "ann/2.wma", "bob/1.mov", "notes.txt"])
    (tmp_path / "speakers.csv").write_text("# speaker,gender\nann,f\nbob,m\n")
    (tmp_path / "veri_test2.txt").write_text("0 ann/1.wav bob/1.mov\n")
    assert [one.gender for one in read_background(tmp_path).utterances] == ["f", "m"]
    assert [line.strip() for line in caplog.messages[0].splitlines()[1:]] == ["notes.txt", "ann/2.wma"]
