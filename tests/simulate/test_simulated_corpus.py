import json
import shutil
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from ganba.audio.bands import is_telephone
from ganba.corpus.asvspoof import read_asvspoof
from ganba.corpus.listing import check_listing
from ganba.corpus.speakers import Speaker, read_speakers
from ganba.errors import InputError
from ganba.simulate.corpus import simulate_corpus
from ganba.simulate.plan import plan_corpus, split_speakers
from ganba.simulate.protocols import write_protocols
from ganba.simulate.shortcuts import shortcut_eer
from ganba.simulate.sources import Source


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def speakers_of(genders):
    return [Speaker(f"s{number}", gender, ()) for number, gender in enumerate(genders)]


def planned(speakers, scenario, clips=12):
    sources = {
        speaker.name: [Source(speaker.name, Path(f"{speaker.name}/{n}"), 0, 1, Path()) for n in range(clips)]
        for speaker in speakers
    }
    return plan_corpus(speakers, sources, scenario, seed=3, enrolment_clips=2, spoofs_per_clip=3)


@pytest.fixture
def own_talkers(talker_folder, tmp_path):
    return shutil.copytree(talker_folder, tmp_path / "talkers")


def test_the_asvspoof_reader_reads_it(simulated):
    folder, scenario, _ = simulated
    listing = read_asvspoof(folder, scenario)
    check_listing(listing)
    assert {utterance.path for utterance in listing.utterances} == set(folder.rglob("*.flac"))
    assert Counter(utterance.split for utterance in listing.utterances) == {"train": 80, "dev": 28, "eval": 28}
    assert Counter(trial.key for trial in listing.trials) == {"target": 12, "nontarget": 12, "spoof": 36}
    assert {utterance.gender for utterance in listing.utterances} == {"f", "m"}
    speaker_of = {utterance.name: utterance.speaker for utterance in listing.utterances}
    assert all((speaker_of[trial.utterance] != trial.model) == (trial.key == "nontarget") for trial in listing.trials)


def test_nothing_leaks(simulated):
    _, _, rows = simulated
    splits, enrolled, used = defaultdict(set), set(), set()
    for row in rows:
        for source in filter(None, (row["source"], row["donor"])):
            splits[source["speaker"]].add(row["split"])
            (enrolled if row["role"] == "enrolment" else used).add(source["clip"])
        assert row["donor"] is None or row["donor"]["speaker"] != row["source"]["speaker"]
    assert [len(found) for found in splits.values()] == [1] * 8
    assert (len(enrolled), len(used), len(enrolled | used)) == (8, 32, 40)


def test_other_audio_does_not_depend_on_enrolment_clips_or_workers(simulated, own_talkers, tmp_path):
    folder, scenario, rows = simulated
    enrolment = [row for row in rows if row["role"] == "enrolment"]
    for row in enrolment:
        path = own_talkers / row["source"]["clip"]
        soundfile.write(path, soundfile.read(path)[0][::-1], 16000)
    simulate_corpus(read_speakers(own_talkers)[::-1], tmp_path / "again", scenario, 0, enrolment_clips=2, workers=2)
    before, after = contents(folder), contents(tmp_path / "again")
    assert before.keys() == after.keys()
    assert {path.stem for path in before if before[path] != after[path]} == {row["utterance"] for row in enrolment}


def test_no_file_has_a_giveaway(simulated):
    folder, _, rows = simulated
    paths = {path.stem: path for path in folder.rglob("*.flac")}
    for row in rows:
        samples, rate = soundfile.read(paths[row["utterance"]])
        origin = row["donor"] or row["source"]
        assert (rate, len(samples)) == (16000, origin["stop"] - origin["start"])
        assert np.abs(samples).max() < 0.96
        assert abs(samples.mean()) < 1e-5
        assert -34.1 < 20 * np.log10(samples.std()) < -25.9
        assert np.abs(samples[[0, -1]]).max() < 0.002
        assert np.lib.stride_tricks.sliding_window_view(samples != 0, 32).any(axis=1).all()


@pytest.mark.parametrize("scenario", ["LA", "PA"])
def test_real_speech_has_no_shortcut(real_data, tmp_path, scenario):
    speakers = [replace(each, clips=each.clips[:7]) for each in read_speakers(real_data / "speech/talkers")[:36]]
    simulate_corpus(speakers, tmp_path / "corpus", scenario, 0, enrolment_clips=1, spoofs_per_clip=1)
    assert shortcut_eer(read_asvspoof(tmp_path / "corpus", scenario)) > 40


@pytest.mark.parametrize("spoil", [lambda x: x / 4, lambda x: np.pad(x, (8000, 0))], ids=["level", "silence"])
def test_a_planted_shortcut_is_found(simulated, tmp_path, spoil):
    folder, scenario, _ = simulated
    listing = read_asvspoof(shutil.copytree(folder, tmp_path / "corpus"), scenario)
    for utterance in listing.utterances:
        if utterance.attack != "-":
            soundfile.write(utterance.path, spoil(soundfile.read(utterance.path)[0]), 16000)
    assert shortcut_eer(listing) < 15


@pytest.mark.parametrize("seed", range(10))
def test_adding_a_speaker_moves_no_other(seed):
    speakers = speakers_of("fm" * 1000)
    splits = split_speakers(speakers, seed)
    assert Counter(splits.values()) == pytest.approx({"train": 1000, "dev": 400, "eval": 600}, abs=80)
    for count in range(50, 60):
        assert split_speakers(speakers[:count], seed).items() <= splits.items()


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("count", [6, 7, 10])
def test_a_few_speakers_still_give_each_split_two(seed, count):
    sizes = Counter(split_speakers(speakers_of("f" * count), seed).values())
    assert len(sizes) == 3 and min(sizes.values()) >= 2


@pytest.mark.parametrize(
    "paths", [["a/1"] * 3 + ["b/2"] * 5, ["1"] * 3 + ["2"] * 5, [f"{'ab'[n > 2]}/{n}" for n in range(8)]]
)
def test_a_speaker_is_enrolled_from_one_session_and_tested_on_another(paths):
    speakers = speakers_of("fm" * 3)
    sources = {
        one.name: [Source(one.name, Path(one.name, path), n, n + 1, Path()) for n, path in enumerate(paths)]
        for one in speakers
    }
    for member in plan_corpus(speakers, sources, "LA", 0, 2, 1):
        enrolled = {one.source.start for one in member.utterances if one.role == "enrolment"}
        targets = {
            one.source.start
            for one in member.utterances
            if one.role == "bonafide" and not one.shares_enrolments_session
        }
        assert member.split == "train" or (len(enrolled & {0, 1, 2}), targets) == (2, {3, 4, 5, 6, 7})


def test_the_spoofs_of_telephone_recordings_stay_in_their_band(own_talkers, tmp_path):
    for path in own_talkers.rglob("*.flac"):
        soundfile.write(path, resample_poly(soundfile.read(path)[0], 1, 2), 8000)
    simulate_corpus(read_speakers(own_talkers), tmp_path / "LA", "LA", 0, 2, 1, workers=1)
    assert all(is_telephone(soundfile.read(path)[0]) for path in (tmp_path / "LA").rglob("*.flac"))


def test_dev_and_eval_each_have_methods_of_their_own():
    methods = defaultdict(set)
    for member in planned(speakers_of("fm" * 5), "LA"):
        methods[member.split] |= {utterance.method for utterance in member.utterances if utterance.role == "spoof"}
    assert methods["train"] == {"A01", "A02", "A03", "A04", "A05", "A08", "A09"}
    assert methods["dev"] == methods["train"] | {"A10", "A11"}
    assert methods["eval"] == methods["train"] | {"A06", "A07"}


def test_only_the_chosen_methods_are_planned():
    sources = {f"s{n}": [Source(f"s{n}", Path(str(i)), 0, 1, Path()) for i in range(6)] for n in range(6)}
    members = plan_corpus(speakers_of("fm" * 3), sources, "LA", 0, 2, 2, ["A02", "A07"])
    found = {(member.split, one.method) for member in members for one in member.utterances if one.role == "spoof"}
    assert found == {("train", "A02"), ("dev", "A02"), ("eval", "A02"), ("eval", "A07")}


def test_every_split_has_every_environment_and_replay():
    members = planned(speakers_of("fm" * 10), "PA", clips=40)
    for split in ("train", "dev", "eval"):
        spoofs = [
            each for member in members if member.split == split for each in member.utterances if each.method != "-"
        ]
        assert len({spoof.environment for spoof in spoofs}) == 27
        assert len({spoof.method for spoof in spoofs}) == 9


def test_non_targets_share_a_known_gender_and_are_capped(tmp_path):
    members = planned(speakers_of(["f", "m", ""] * 50), "LA", clips=3)
    write_protocols(members, tmp_path, "LA", seed=0)
    gender = {member.name: member.speaker.gender for member in members}
    lists = tmp_path / "ASVspoof2019_LA_asv_protocols"
    trials = [line.split() for line in (lists / "ASVspoof2019.LA.asv.eval.gi.trl.txt").read_text().splitlines()]
    owner = {clip: model for model, clip, _, key in trials if key == "target"}
    impostors = [(model, clip) for model, clip, _, key in trials if key == "nontarget"]
    assert all(gender[owner[clip]] in ("", gender[model]) for model, clip in impostors)
    assert Counter(clip for _, clip in impostors) == dict.fromkeys(owner, 10)
    enrolled = (lists / "ASVspoof2019.LA.asv.eval.unknown.trn.txt").read_text().splitlines()
    assert {line.split()[0] for line in enrolled} == {model for model in owner.values() if not gender[model]} != set()


def test_a_long_recording_is_cut_and_all_accounted_for(own_talkers, tmp_path):
    clips = sorted((own_talkers / "t000").iterdir())
    parts = [soundfile.read(clip)[0] for clip in clips]
    recording = np.concatenate([*parts, np.zeros(15 * 16000), *parts])
    for clip in clips:
        clip.unlink()
    soundfile.write(own_talkers / "t000/long.wav", recording, 16000)
    simulate_corpus(read_speakers(own_talkers)[:6], tmp_path / "out", "LA", 0, enrolment_clips=2, spoofs_per_clip=1)
    rows = [json.loads(line) for line in (tmp_path / "out/provenance.jsonl").read_text().splitlines()]
    rows = [row for row in rows if row["source"]["speaker"] == "t000" and row["role"] != "spoof"]
    starts, stops = np.array(sorted((row["source"]["start"], row["source"]["stop"]) for row in rows)).T
    assert [0, *stops] == [*starts, len(recording)]
    assert max(stops - starts) <= 10 * 16000
    assert "pause" in {row["role"] for row in rows}
    assert all(recording[stop - 80 : stop + 80].std() < 0.1 * recording.std() for stop in stops[:-1])


def test_all_unusable_files_are_named_at_once(own_talkers, tmp_path):
    (own_talkers / "t000/broken.flac").write_text("not audio")
    soundfile.write(own_talkers / "t001/mute.wav", np.full(16000, 0.1), 16000)
    soundfile.write(own_talkers / "t002/blip.wav", np.sin(np.arange(800)), 16000)
    shutil.copy(own_talkers / "t003/t003_000.flac", own_talkers / "t004/copy.flac")
    expected = (
        r"(?s)4 of 44.*broken\.flac.*mute\.wav: is silent.*blip\.wav: lasts 0\.05.*copy\.flac: the same.*t003_000"
    )
    with pytest.raises(InputError, match=expected):
        simulate_corpus(read_speakers(own_talkers), tmp_path / "out", "LA", 0, enrolment_clips=2)
    assert list(tmp_path.iterdir()) == [own_talkers]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scenario": "DF"}, "LA or PA"),
        ({"methods": ["A01", "A99"]}, "methods must be among A01"),
        ({"methods": ["A06"]}, "a method of train"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"spoofs_per_clip": 0}, "spoofs_per_clip must be at least 1"),
        ({"enrolment_clips": 0}, "enrolment_clips must be at least 1"),
        ({"enrolment_clips": 5}, "(?s)at least 6 utterances.*t000 has 5.*t007 has 5"),
        ({"speakers": speakers_of("fmfmf")}, "Found 5 speakers"),
        ({"speakers": speakers_of("fmf") * 2}, "listed twice: s0, s1, s2"),
    ],
)
def test_bad_settings_are_refused(talker_folder, tmp_path, change, message):
    settings = {"speakers": read_speakers(talker_folder), "scenario": "LA", "seed": 0, "enrolment_clips": 2}
    with pytest.raises(InputError, match=message):
        simulate_corpus(folder=tmp_path / "out", **(settings | change))


def test_an_occupied_folder_is_left_alone(talker_folder, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        simulate_corpus(read_speakers(talker_folder), tmp_path, "LA", 0, enrolment_clips=2)
    assert contents(tmp_path) == {Path("notes.txt"): b"mine"}
