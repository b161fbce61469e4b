"""From `--labelled` to the ingested corpus, and what later stages take from it. Stages run in this process."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile
import torch

from ganba.corpus.corpus import Corpus
from ganba.corpus.labelled.summary import Summary
from ganba.corpus.rows import spoof_rows
from ganba.errors import InputError
from ganba.pipeline.create import profile_params, write_yaml
from ganba.pipeline.inputs import check_corpus, labelled_digest
from ganba.pipeline.layout import Workspace
from ganba.pipeline.params import check_params
from ganba.simulate.talkers import synthesise_talkers
from ganba.stages import ingest, simulate
from ganba.training.asv import SpeakerData
from ganba.training.black_box import Accounts
from ganba.training.crops import TrainCrops


def write_table(path, rows, seed=0):
    """Each row is a label, a speaker and a method. Spoofs are louder."""
    rng, lines = np.random.default_rng(seed), ["path,label,speaker,method"]
    path.parent.mkdir(exist_ok=True)
    for number, row in enumerate(rows):
        level = rng.uniform(0.02, 0.04) * (5 if row[0] == "fake" else 1)
        soundfile.write(path.parent / f"{number}.wav", level * rng.standard_normal(8000), 16000)
        lines.append(",".join([f"{number}.wav", *row]))
    path.write_text("\n".join(lines) + "\n")
    return path


def workspace_of(root, *labelled, corpus=None, changes=()):
    (root / ".ganba").mkdir(parents=True)
    changes = ["neural_spoofs=[]", *changes]
    write_yaml(profile_params("speech", "LA", corpus, None, changes=changes, labelled=labelled), root / "params.yaml")
    check_corpus(Workspace(root).params, root)
    return Workspace(root)


def ingested(workspace):
    ingest.run(workspace, "corpus")
    summary = workspace.data("corpus", "labelled.json")
    return Corpus(workspace.data("corpus")), summary.exists() and Summary.of(json.loads(summary.read_bytes()))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    spoken = [(label, f"s{number}", "") for number in range(10) for label in ("real", "real", "real", "fake")]
    nameless = [("real", "", "")] * 10 + [("fake", "", "=vits")] * 70
    return write_table(tmp_path_factory.mktemp("labelled") / "calls.csv", spoken + nameless)


@pytest.fixture(scope="module")
def alone(table, tmp_path_factory):
    workspace = workspace_of(tmp_path_factory.mktemp("alone"), table)
    assert workspace.params.corpus.source == "labelled"
    return ingested(workspace)


def test_train_clips_lose_their_shortcut_and_held_out_ones_stay_as_recorded(alone, table):
    corpus, summary = alone
    assert summary.before["level"] < 5 and summary.after["level"] > summary.bound
    assert "40 bona fide clips and 80 spoofs from calls.csv" in summary.sentence()
    assert any("have no speaker or source" in caution for caution in summary.cautions())
    for row in range(len(corpus)):
        recorded = soundfile.read(table.parent / f"{row}.wav", dtype="int16")[0]
        is_loud_in_train = corpus.splits[row] == "train" and not corpus.is_bonafide[row]
        assert np.array_equal(corpus.audio[row], recorded) != is_loud_in_train


def test_clips_without_a_speaker_train_the_pad_alone(alone):
    corpus, _ = alone
    nameless, crops = set(range(40, 120)), TrainCrops.of(corpus, torch.device("cpu"))
    assert nameless & set(crops.bonafide) and nameless & set(crops.spoofs)
    assert not nameless & set(SpeakerData.of([corpus], 0).rows)
    assert (Accounts.of(crops).owners[40:] == -1).all()
    assert not nameless & {*corpus.trials("dev").rows, *corpus.trials("eval").rows}
    assert len(set(corpus.clusters)) == 10 + 80


@pytest.mark.parametrize("count", [1, 2, 3, 8, 500])
def test_a_sample_of_spoofs_always_holds_some_for_the_tandem(alone, count):
    corpus, _ = alone
    everything, sample, tried = (
        spoof_rows(corpus, "eval"),
        spoof_rows(corpus, "eval", count),
        corpus.trials("eval").rows,
    )
    assert len(set(sample)) == min(count, len(everything))
    assert np.isin(sample, tried).sum() == min((count + 1) // 2, np.isin(everything, tried).sum())


def test_beside_the_simulator_its_rows_stay_and_its_speakers_keep_their_splits(tmp_path):
    synthesise_talkers(tmp_path / "talkers", 6, 2, 0, "t")
    people = sorted(path.name for path in (tmp_path / "talkers").iterdir() if path.is_dir())
    rows = [("fake", name.upper(), "A01") for name in people] + [("fake", "LA_0001", "vits")]
    table = write_table(tmp_path / "clones/list.csv", rows)
    shutil.copyfile(table.parent / "0.wav", table.parent / "copy.wav")
    own_clip = next((tmp_path / "talkers" / people[0]).rglob("*.*"))
    table.write_text(f"{table.read_text()}copy.wav,fake,,\n{own_clip},real,,\n")
    small = ["simulation.enrolment_clips=1", "simulation.spoofs_per_clip=1"]
    plain, mixed = (
        workspace_of(tmp_path / name, *labelled, corpus=tmp_path / "talkers", changes=small)
        for name, labelled in (("plain", []), ("mixed", [table]))
    )
    simulate.run(plain)
    shutil.copytree(plain.data(), mixed.data())
    (main, _), (corpus, summary) = ingested(plain), ingested(mixed)

    assert json.loads(plain.data("corpus", "corpus.json").read_bytes())["version"] == 1
    assert corpus.sources.tolist() == [""] * len(main) + ["list.csv"] * 8 and summary.copies == 1
    for file in ("manifest.csv", "trials.csv", "audio/values.bin"):
        assert mixed.data("corpus", file).read_bytes().startswith(plain.data("corpus", file).read_bytes())
    ids = [f"LA_000{number}" for number in range(1, 7)]
    assert corpus.speakers[len(main) :].tolist() == [*ids, "labelled-LA_0001", ids[0]]
    assert Counter(corpus.attacks[len(main) :].tolist()) == {"labelled-A01": 6, "vits": 1, "-": 1}
    assert len(corpus.trials("eval")) == len(main.trials("eval")) + 2


def test_a_change_of_a_label_a_parameter_or_any_audio_changes_the_fingerprint(tmp_path):
    table = write_table(tmp_path / "data/list.csv", [("real", "", ""), ("fake", "", "")])
    outside = (table.parent / "1.wav").rename(tmp_path / "1.wav")
    table.write_text(table.read_text().replace("1.wav", "../1.wav"))

    def fingerprint(*changes):
        params = check_params(profile_params("demo", "LA", None, None, changes=changes, labelled=[table]))
        return labelled_digest(params, tmp_path, tmp_path / "notes")

    seen = [fingerprint(), fingerprint("labelled.equalise=false")]
    outside.touch()
    assert fingerprint() == seen[0]
    soundfile.write(outside, np.ones(9000) / 2, 16000)
    seen.append(fingerprint())
    table.write_text(table.read_text().replace("fake,,", "fake,,vits"))
    assert len({*seen, fingerprint()}) == 4


def test_data_without_speakers_cannot_stand_alone(tmp_path):
    table = write_table(tmp_path / "data/list.csv", [("real", "", ""), ("fake", "", "")])
    assert workspace_of(tmp_path / "beside", table).params.corpus.source == "librispeech"
    with pytest.raises(InputError, match="cannot train and test a tandem alone: train has 0 of the 3 speakers"):
        workspace_of(tmp_path / "alone", table, changes=["corpus.source=labelled"])


def test_a_tested_speaker_in_the_background_is_refused(table, tmp_path):
    for number in range(10):
        (tmp_path / f"S{number}").mkdir()
        (tmp_path / f"S{number}/a.wav").touch()
    params = check_params(profile_params("speech", "LA", None, tmp_path, labelled=[table]))
    with pytest.raises(InputError, match="labelled data and the background both have the speakers s"):
        check_corpus(params, tmp_path)


def test_silence_and_one_audio_with_both_labels_are_named_together(table, tmp_path):
    data = shutil.copytree(table.parent, tmp_path / "data")
    shutil.copyfile(data / "0.wav", data / "3.wav")
    soundfile.write(data / "5.wav", np.zeros(8000), 16000)
    with pytest.raises(
        InputError, match=r"3.wav is the same audio as \S+0.wav, which has the other label.\s+\S+5.wav is silent"
    ):
        ingested(workspace_of(tmp_path / "workspace", data / table.name))
