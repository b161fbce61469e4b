"""Whole calls, both bands, and what enrolment refuses."""

import io
import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from scipy import signal

import ganba
from benchmarks.made_up_calls import at_level, make_call, music, ringing
from ganba import InputError, System, Voiceprint
from ganba.audio.bands import narrowed
from ganba.audio.decode import decode
from ganba.audio.pcm import to_int16
from ganba.audio.telephone import over_line
from ganba.audio.write import write_audio
from ganba.evaluation.operating import Aim
from ganba.evaluation.thresholds import Calibration, OperatingPoint
from ganba.export.bundle import write_bundle
from ganba.export.tandem import Tandem
from ganba.features.clips import Audio
from ganba.models.asv.embedder import CompactXVector
from ganba.models.asv.verifier import Verifier
from ganba.models.pad.detector import PadSpec
from ganba.models.pad.loading import build_detector
from ganba.pipeline.calibrating import calibrate_bundle
from ganba.runtime.graphs import Graphs
from ganba.runtime.hearing import hear
from ganba.runtime.pooling import along_call
from ganba.runtime.recording import Recording
from ganba.runtime.replays import fingerprint, is_replay
from ganba.runtime.sessions import open_session
from ganba.runtime.utterances import SpeechFinder
from ganba.training.asv import fit_telephone_map


@pytest.fixture(scope="module")
def people(real_data):
    folders = sorted(path for path in (real_data / "speech/talkers").iterdir() if path.is_dir())[::14]
    return [[decode(file) for file in sorted(folder.rglob("*.flac"))[:8]] for folder in folders]


def wav(samples, rate=16_000, subtype="PCM_16"):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format="WAV")
    return file.getvalue()


@pytest.mark.parametrize("seed", range(4))
def test_speech_is_found_between_pauses_tones_and_music(people, seed):
    rng, parts, is_speech = np.random.default_rng(seed), [], []
    for clip in people[seed]:
        other = rng.choice(np.array([music(9, rng), ringing(9), np.zeros(150_000)], object))
        parts += [at_level(clip), np.zeros(9000), other, np.zeros(9000)]
        is_speech += [True, False, False, False]
    truth, call = np.repeat(is_speech, list(map(len, parts))), np.concatenate(parts)
    found = np.zeros(len(call), int)
    for piece in SpeechFinder(Recording.read(call := np.float32(call + rng.normal(0, 3e-4, len(call))))):
        start = round(piece.start * 16_000)
        np.testing.assert_array_equal(piece.waveform, call[start : start + len(piece.waveform)])
        found[start : start + len(piece.waveform)] += 1
    assert found.max() == 1 and found[truth].mean() > 0.7 and found[~truth].mean() < 0.04


@pytest.mark.parametrize("hertz", [50, 60])
def test_the_mains_buzz_is_not_taken_for_music(people, hertz):
    def found(call):
        return sum(piece.seconds for piece in SpeechFinder(Recording.read(np.float32(call))))

    for person in people:
        call = np.concatenate([np.pad(at_level(clip), 12_000) for clip in person])
        turns = hertz * np.arange(len(call)) / 16_000
        buzz = at_level(sum(np.sin(2 * np.pi * n * turns + n * n) / n**0.5 for n in range(1, 60, 2))) / 10
        assert found(call + buzz) > 0.85 * found(call)


@pytest.mark.parametrize("seed", range(10))
def test_a_bad_stretch_rejects_a_call_and_is_placed_and_length_alone_does_not(seed):
    rng = np.random.default_rng(seed)
    scores, seconds = rng.normal(2, 2, 2000), rng.uniform(1, 2, 2000)
    assert along_call(scores, seconds, 6, 1.0).min() > 0
    assert along_call(scores - 2.5, seconds, 6, 1.0).min() < 0
    start = [0, 1994, 700][seed % 3]
    scores[start : start + 6] = -9
    low = np.flatnonzero(along_call(scores, seconds, 6, 1.0) < 0)
    assert low.tolist() == list(range(start, start + 6))


def test_genuine_speech_between_spoofs_does_not_carry_them():
    assert along_call([-8, 5, 5] * 30, [2] * 90, 6, 1.0, penalty=1).min() < -5


def test_a_short_call_has_the_mean_of_its_parts():
    assert along_call([1, 4], [2, 1], 6, 1.0).min() == pytest.approx(2)


def test_the_asv_hears_just_what_the_pad_judges(bundle, system, people):
    call, _ = make_call(100, people[0], people[1], np.random.default_rng(0))
    stretches, graphs = [], Graphs(bundle, system.manifest, "cpu", 1)
    heard = hear(graphs, Recording.read(call[:, 0]), 0, stretches.append)
    spans = [call[round(one.start * 16_000) : round(one.end * 16_000), 0] for one in heard.segments]
    np.testing.assert_array_equal(np.concatenate(stretches), np.concatenate(spans))
    assert 15 < heard.speech_seconds < 50 and heard.seconds == pytest.approx(100)


def test_another_voice_in_a_call_rejects_it(system, clips):
    genuine, other = (np.resize(clips[number], 40 * 16_000) for number in (5, 3))
    voiceprint = replace(system.enrol(genuine), fingerprints=())
    assert system.verify(voiceprint, np.concatenate([genuine, np.zeros(900_000), genuine])).accepted
    assert system.verify(voiceprint, np.concatenate([genuine, other, genuine])).rejected_by == "asv"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda clip: np.zeros(700_000), "is silent"),
        (lambda clip: np.concatenate([ringing(20), music(20, np.random.default_rng(0))]), "not speech"),
        (lambda clip: np.append(np.resize(clip, 700_000), np.nan), "NaN"),
        (lambda clip: narrowed(np.resize(clip, 700_000)), "telephone"),
    ],
)
def test_a_call_that_cannot_be_judged_says_why(system, clips, make, cause):
    with pytest.raises(InputError, match=cause):
        system.score(make(clips[5]))


def test_memory_does_not_grow_with_a_calls_length(system, people, tmp_path):
    call, peaks = make_call(300, people[0], people[1], np.random.default_rng(0))[0], []
    for repeats in (1, 4):
        soundfile.write(tmp_path / "call.wav", np.tile(call, (repeats, 1)), 16_000)
        tracemalloc.start()
        assert system.score(tmp_path / "call.wav", "left").seconds == 300 * repeats
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_two_talkers_are_never_mixed_and_one_on_two_microphones_is(people):
    first, second = (np.concatenate(person)[:40_000] for person in people[:2])
    turns = [np.pad(first, (0, 40_000)), np.pad(second, (40_000, 0)) / 10]
    noisy = [turns[0] + np.random.default_rng(0).normal(0, turns[1].std(), 80_000), turns[1]]
    for sides in ([first, second], turns, [*turns, 0 * turns[0]], noisy):
        with pytest.raises(InputError, match="different talkers"):
            decode(wav(np.stack(sides, axis=1)))
        np.testing.assert_allclose(decode(wav(np.stack(sides, axis=1)), channel="Right"), sides[1], atol=1e-4)
    rng = np.random.default_rng(0)
    room = np.append(np.eye(40)[-1], rng.normal(0, 0.02, 3000) * np.exp(-np.arange(3000) / 700))
    for other in (signal.lfilter(room, 1, first), first / 20, 0 * first, rng.normal(0, 1e-3, 40_000)):
        assert len(decode(wav(np.stack([first, other], axis=1)))) == 40_000
    rumble = signal.lfilter([1], [1, -0.995], rng.normal(size=(2, 80_000)))
    assert len(decode(wav((turns[0] + rumble * first.std() / rumble.std() / 8).T))) == 80_000


def test_a_recording_is_known_again_through_a_telephone_and_no_other_is(people):
    for clip, *others in people:
        prints = [fingerprint(clip)]
        again = [clip[1133:] / 9, np.concatenate([others[0], clip]), over_line(to_int16(clip), "mu-law", 0.02, True)]
        assert all(is_replay(np.float32(one), prints) for one in again)
        assert not any(is_replay(other, prints) for other in others)


def test_a_recording_is_known_again_with_other_pauses(people):
    for person in people:
        tight = np.concatenate(person[:4])
        loose = np.concatenate([np.pad(part, (0, 9000)) for part in np.array_split(tight, 7)])
        assert is_replay(loose, [fingerprint(tight)]) and is_replay(tight, [fingerprint(loose)])
        assert not is_replay(np.concatenate(person[4:]), [fingerprint(tight), fingerprint(loose)])


def test_a_stored_voiceprint_refuses_its_own_recordings(system, clips):
    voiceprint = Voiceprint.from_json(system.enrol(clips[4:]).to_json())
    for replay in (clips[4], np.concatenate([np.resize(clips[3], 600_000), np.zeros(9000), clips[5]])):
        with pytest.raises(InputError, match="is a replay"):
            system.verify(voiceprint, replay)
    for damaged in (("AAA",), ("",), (7,), "text"):
        with pytest.raises(InputError, match="damaged"):
            Voiceprint.from_json(replace(voiceprint, fingerprints=damaged).to_json())


def test_too_little_speech_is_called_that(system, bundle, clips):
    word = np.pad(clips[5][8000:17_000], 16_000)
    embedding = Graphs(bundle, system.manifest, "cpu", 1).embedding(word)
    with pytest.raises(InputError, match="too little speech to verify"):
        system.verify(Voiceprint(system.manifest.asv_id, 1, tuple(embedding.tolist())), word)
    tandem = open_session((bundle / "tandem.onnx").read_bytes(), threads=1)
    assert tandem.run(["score"], {"waveform": word[None], "voiceprint": embedding[None]})[0] == -np.inf
    with pytest.raises(InputError, match="too little speech to make a voiceprint"):
        system.enrol(clips[5][:28_000])


def test_enrolment_refuses_another_person(bundle, clips):
    system = System(bundle, "cpu", 1)
    system.manifest.about["lowest_same_speaker"] = 2.5
    assert system.enrol([clips[5], np.roll(clips[5], 20_000)]).clips == 2
    with pytest.raises(InputError, match="another person"):
        system.enrol([clips[5], clips[3]])


def test_a_calls_embedding_is_mapped_to_the_wide_bands_and_no_other_is_touched(people, tmp_path):
    torch.manual_seed(0)
    verifier, rng, clip = Verifier(CompactXVector(16), 8).eval(), np.random.default_rng(0), people[0][0]
    audio = Audio(torch.tensor(np.stack([clip, over_line(to_int16(clip), "mu-law") / np.float32(32768)])))
    before, identity = verifier.embed(audio).detach(), verifier.identity()
    calls, turn, shift = rng.normal(size=(200_000, 8)), rng.normal(size=(8, 8)), rng.normal(size=8)
    fit_telephone_map(verifier, calls, calls @ turn + shift)
    verifier.save(tmp_path / "asv.safetensors")
    loaded = Verifier.load(tmp_path / "asv.safetensors").eval()
    wide, call = loaded.embed(audio).detach()
    expected = before[1].numpy() @ turn + shift
    np.testing.assert_allclose(call, expected / np.sqrt(np.mean(expected**2)), atol=0.02)
    assert torch.equal(wide, before[0]) and loaded.identity() == verifier.identity() != identity


def test_each_band_is_decided_and_calibrated_at_its_own_thresholds(people, tmp_path):
    torch.manual_seed(0)
    pad, verifier = (
        build_detector(PadSpec("pulsecnn", 64, speech_only=True)).eval(),
        Verifier(CompactXVector(16), 8).eval(),
    )
    verifier.back_ends["plda"].cohort = torch.randn(30, 8)
    verifier.from_telephone = torch.randn(9, 8)
    wide = np.pad(people[0][0], 20_000)
    call = wav(signal.resample_poly(wide, 1, 2), 8000, "ULAW")
    with torch.no_grad():
        audios = [Audio(torch.tensor(clip)[None]) for clip in (wide, decode(call))]
        embeddings = [verifier.embed(audio) for audio in audios]
        raw = [
            (pad.score(a).item(), verifier.compare("plda", embeddings[0], e).item())
            for a, e in zip(audios, embeddings, strict=True)
        ]
    # Each clip lies just above its own band's PAD threshold. Only the wide one lies above its band's ASV threshold.
    points = {
        "wide": OperatingPoint(Calibration(2, 1, raw[0][0] - 0.1), raw[0][1] - 1),
        "telephone": OperatingPoint(Calibration(5, -3, raw[1][0] - 0.1), raw[1][1] + 2),
    }
    assert write_bundle(tmp_path, Tandem(pad, verifier, "plda", points), {}, [wide]) < 1e-3
    system = System(tmp_path, "cpu", 1)
    voiceprint = Voiceprint(system.manifest.asv_id, 1, tuple(embeddings[0][0].tolist()))
    found = [system.verify(voiceprint, audio) for audio in (wide, call)]
    assert [(one.band, one.rejected_by) for one in found] == [("wide", None), ("telephone", "asv")]
    margins = [[one.pad_score - one.pad_threshold, one.asv_score - one.asv_threshold] for one in found]
    np.testing.assert_allclose(margins, [[0.2, 1], [0.5, -2]], atol=2e-3)
    assert ganba.load_pad(tmp_path)(audios[1].waveform).item() == pytest.approx(found[1].pad_score, abs=1e-3)
    assert found[0].speech_seconds < found[0].seconds - 2 and system.manifest.served_bands == ["wide", "telephone"]

    # Labelled audio then gives each band the rate from its own clips, outside any workspace.
    for number, clip in enumerate(clip for person in people[:2] for clip in person):
        folder = tmp_path / "calls" / ("real" if number < 10 else "fake")
        write_audio(folder / f"{number}.wav", over_line(to_int16(clip), "a-law") / 32768)
    printed = calibrate_bundle(str(tmp_path), [], Aim(0.4, True), [tmp_path / "calls"], tmp_path / "new")
    calibrated = System(tmp_path / "new", "cpu", 1)
    assert calibrated.manifest.bands["wide"] == system.manifest.bands["wide"]
    assert [calibrated.score(file).decision for file in (tmp_path / "calls/real").iterdir()].count("spoof") == 4
    assert printed["rates"]["telephone"]["pad_miss_rate"]["value"] == pytest.approx(40)

    for number, clip in enumerate(clip for person in people[2:] for clip in person):
        write_audio(tmp_path / "calls" / ("real" if number < 10 else "fake") / f"wide-{number}.wav", clip)
    calibrate_bundle(str(tmp_path), [], Aim(0.3, True), [tmp_path / "calls"], tmp_path / "both")
    answers = System(tmp_path / "both", "cpu", 1).score_each((tmp_path / "calls/real").iterdir())
    assert Counter(one.band for one in answers if one.decision == "spoof") == {"wide": 3, "telephone": 3}

    write_audio(tmp_path / "calls/real/long.wav", np.resize(wide, 31 * 16_000))
    with pytest.raises(InputError, match=r"long.* last over 30 s"):
        calibrate_bundle(str(tmp_path), [], Aim(0.3, True), [tmp_path / "calls"], tmp_path / "long")
