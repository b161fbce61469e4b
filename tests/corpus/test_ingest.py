import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from ganba.corpus.corpus import Corpus
from ganba.corpus.ingest import ingest
from ganba.corpus.listing import Enrolment, Listing, Trial, Utterance
from ganba.errors import InputError


def noise(seed, samples=3200):
    return np.random.default_rng(seed).integers(-32768, 32768, samples + seed, np.int16)


def small_listing(folder):
    folder.mkdir(exist_ok=True)
    for seed in range(7):
        soundfile.write(folder / f"{seed}.flac", noise(seed), 16000)
    return Listing(
        (
            Utterance("=1+1", folder / "0.flac", '\'Zoë, "Z"', "train", "f"),
            Utterance("007", folder / "1.flac", "-ann", "dev", "f", environment="abc"),
            Utterance("fake", folder / "2.flac", "-ann", "dev", "f", attack="A01"),
            Utterance("e1", folder / "3.flac", "-ann", "dev", "f", is_enrolment=True),
            Utterance("e2", folder / "4.flac", "zed", "dev", is_enrolment=True),
            Utterance("e3", folder / "5.flac", "zed", "dev", is_enrolment=True),
            Utterance("last", folder / "6.flac", "bob", "eval", "m"),
        ),
        (Enrolment("zed_1", "zed", "dev", ("e3", "e2")), Enrolment("ann_1", "-ann", "dev", ("e1",))),
        (
            Trial("ann_1", "fake", "dev", "spoof"),
            Trial("zed_1", "007", "dev", "nontarget"),
            Trial("ann_1", "007", "dev", "target"),
        ),
    )


@pytest.fixture
def listing(tmp_path):
    return small_listing(tmp_path / "source")


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_corpus_holds_what_was_listed(listing, tmp_path):
    ingest(listing, tmp_path / "out")
    corpus = Corpus(tmp_path / "out")
    assert corpus.names.tolist() == [utterance.name for utterance in listing.utterances]
    assert corpus.speakers.tolist() == [utterance.speaker for utterance in listing.utterances]
    assert corpus.genders.tolist() == ["f", "f", "f", "f", "", "", "m"]
    assert corpus.environments[:3].tolist() == ["-", "abc", "-"]
    assert np.flatnonzero(~corpus.is_bonafide).tolist() == [2]
    assert corpus.rows("dev").tolist() == [1, 2]
    for row in range(7):
        np.testing.assert_array_equal(corpus.audio[row], noise(row), strict=True)

    trials = corpus.trials("dev")
    assert (trials.model_names.tolist(), trials.model_speakers.tolist()) == (["zed_1", "ann_1"], ["zed", "-ann"])
    assert [rows.tolist() for rows in trials.enrolment] == [[5, 4], [3]]
    assert (trials.models.tolist(), trials.rows.tolist()) == ([1, 0, 1], [2, 1, 1])
    assert trials.keys.tolist() == ["spoof", "nontarget", "target"]
    assert (len(corpus.trials("eval")), corpus.trials("eval").enrolment) == (0, [])
    with pytest.raises(InputError, match="no split 'test'"):
        corpus.rows("test")


def test_no_cell_is_a_formula(listing, tmp_path):
    ingest(listing, tmp_path / "out")
    rows = csv.reader((tmp_path / "out/manifest.csv").read_text(encoding="utf-8").splitlines())
    assert {cell for row in rows for cell in row if cell.startswith(("=", "-"))} == {"-"}


def test_the_bytes_do_not_depend_on_where_the_source_is(listing, tmp_path):
    ingest(listing, tmp_path / "a")
    ingest(small_listing(tmp_path / "elsewhere"), tmp_path / "b")
    assert files_of(tmp_path / "a") == files_of(tmp_path / "b")


def test_the_fingerprint_follows_labels_trials_and_audio(listing, tmp_path):
    def fingerprint(listing):
        ingest(listing, tmp_path / "out")
        return Corpus(tmp_path / "out").fingerprint

    first, *rest = listing.utterances
    seen = {fingerprint(listing), fingerprint(replace(listing, trials=listing.trials[1:]))}
    seen.add(fingerprint(replace(listing, utterances=(replace(first, gender="m"), *rest))))
    soundfile.write(first.path, noise(0) ^ (np.arange(3200) == 9).astype(np.int16), 16000)
    seen.add(fingerprint(listing))
    assert len(seen) == 4


def test_threads_keep_the_order(tmp_path):
    paths = [tmp_path / f"{index}.wav" for index in range(203)]
    for index, path in enumerate(paths):
        soundfile.write(path, np.full(3200 if index % 29 else 320_000, index, np.int16), 16000)
    ingest(Listing(tuple(Utterance(path.stem, path, "s", "train") for path in paths)), tmp_path / "out")
    assert [clip[0] for clip in Corpus(tmp_path / "out").audio] == list(range(203))


def test_every_bad_file_is_in_one_message_and_the_earlier_corpus_survives(listing, tmp_path, caplog):
    ingest(listing, tmp_path / "out")
    before = files_of(tmp_path / "out")
    paths = [utterance.path for utterance in listing.utterances]
    paths[1].write_text("no audio here")
    paths[2].write_bytes(paths[2].read_bytes()[:3000])
    soundfile.write(paths[3], noise(0, 3199), 16000)
    paths[5].unlink()
    paths[6].unlink()
    with pytest.raises(InputError, match="5 of 7") as refusal:
        ingest(listing, tmp_path / "out")
    for problem in [
        "1.flac is not audio",
        "2.flac is truncated",
        "3.flac lasts",
        "5.flac is missing",
        "6.flac is missing",
    ]:
        assert problem in str(refusal.value)
    assert "2 missing" in caplog.text
    assert files_of(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("field", "index", "change", "cause"),
    [
        ("utterances", 6, {"speaker": "zed"}, "zed is in dev and eval"),
        ("utterances", 6, {"name": "007"}, "007 is listed more than once"),
        ("utterances", 6, {"split": "test"}, "split 'test'"),
        ("enrolment", 0, {"model": "ann_1"}, "ann_1 is enrolled more than once"),
        ("enrolment", 0, {"utterances": ()}, "no enrolment utterances"),
        ("enrolment", 0, {"utterances": ("e1",)}, "e1, which is not bona fide speech of zed"),
        ("enrolment", 1, {"utterances": ("fake",)}, "fake, which is not bona fide"),
        ("trials", 0, {"model": "nobody"}, "nobody, which is not enrolled"),
        ("trials", 1, {"utterance": "last"}, "last, which is not an utterance of dev"),
        ("trials", 0, {"key": "target"}, "'target' for fake, which is a spoof"),
    ],
)
def test_inconsistent_listings_are_refused(listing, tmp_path, field, index, change, cause):
    items = list(getattr(listing, field))
    items[index] = replace(items[index], **change)
    with pytest.raises(InputError, match=cause):
        ingest(replace(listing, **{field: tuple(items)}), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("corpus.json", '{"version": 9}', "format 9"),
        ("corpus.json", "", "damaged"),
        ("manifest.csv", "name\n", "does not have the columns"),
        ("manifest.csv", "name,speaker,gender,split,attack,environment,role\n", "0 rows for 7 clips"),
    ],
)
def test_damaged_and_newer_corpora_are_refused(listing, tmp_path, file, content, cause):
    ingest(listing, tmp_path / "out")
    (tmp_path / "out" / file).write_text(content)
    with pytest.raises(InputError, match=cause):
        Corpus(tmp_path / "out")


def test_opening_a_corpus_needs_no_decoder():
    code = "import sys, ganba.corpus.corpus; print({'av', 'soundfile', 'torch', 'joblib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_processes_give_the_same_corpus_and_the_same_complaints_as_threads(listing, tmp_path, monkeypatch):
    ingest(listing, tmp_path / "threads")
    monkeypatch.setattr("ganba.corpus.ingest._FILES_WORTH_PROCESSES", 0)
    ingest(listing, tmp_path / "processes")
    assert files_of(tmp_path / "processes") == files_of(tmp_path / "threads")
    listing.utterances[2].path.write_text("not audio")
    with pytest.raises(InputError, match=r"2\.flac is not audio"):
        ingest(listing, tmp_path / "processes")
